// Loops over arrays of numbers: a sieve, a product of matrices and a checksum.

static class Arrays
{
    static int CountPrimes(int limit)
    {
        var isComposite = new bool[limit];
        var count = 0;
        for (var n = 2; n < limit; n++)
        {
            if (isComposite[n]) continue;
            count++;
            for (var multiple = 2 * n; multiple < limit; multiple += n) isComposite[multiple] = true;
        }
        return count;
    }

    static double TraceOfSquare(double[,] matrix)
    {
        var size = matrix.GetLength(0);
        var square = new double[size, size];
        for (var row = 0; row < size; row++)
            for (var column = 0; column < size; column++)
                for (var k = 0; k < size; k++) square[row, column] += matrix[row, k] * matrix[k, column];
        double trace = 0;
        for (var k = 0; k < size; k++) trace += square[k, k];
        return trace;
    }

    static uint Crc(byte[] bytes)
    {
        var table = new uint[256];
        for (uint n = 0; n < table.Length; n++)
        {
            var entry = n;
            for (var bit = 0; bit < 8; bit++) entry = (entry & 1) != 0 ? 0xedb88320 ^ entry >> 1 : entry >> 1;
            table[n] = entry;
        }
        var crc = uint.MaxValue;
        foreach (var next in bytes) crc = table[(crc ^ next) & 0xff] ^ crc >> 8;
        return ~crc;
    }

    public static long Round(int number)
    {
        var dice = new Dice(number);
        var matrix = new double[60, 60];
        for (var i = 0; i < matrix.Length; i++) matrix[i / 60, i % 60] = dice.Below(100) / 4.0;
        var bytes = new byte[100000];
        for (var i = 0; i < bytes.Length; i++) bytes[i] = (byte)dice.Below(256);
        return CountPrimes(200000 + number) + (long)TraceOfSquare(matrix) + Crc(bytes);
    }
}
