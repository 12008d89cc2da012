// Orders that pass through `using`, `lock`, `finally` and filters. One in fifty throws.

using System;

static class Exceptions
{
    class Refused : Exception
    {
        public int code;
    }

    class Scope : IDisposable
    {
        public int closed;

        public void Dispose() { closed++; }
    }

    static readonly int[] Stock = new int[1000];

    static int Reserve(int order, int depth, Scope scope)
    {
        using (scope)
        {
            if (depth > 0) return 1 + Reserve(order, depth - 1, scope);
            if (order % 100 == 7) throw new Refused { code = order };
            return checked(Stock[order % 1005] + order * 2) / (order % 200);
        }
    }

    static int Place(int order, Scope scope)
    {
        try
        {
            lock (scope) return Reserve(order, order % 5, scope);
        }
        catch (Refused refused) when (refused.code % 3 == 0) { return -1; }
        catch (ArithmeticException) { return -2; }
    }

    public static long Round(int number)
    {
        var dice = new Dice(number);
        var scope = new Scope();
        long sum = 0;
        for (var i = 0; i < 15000; i++)
        {
            try { sum += Place(dice.Below(1 << 20), scope); }
            catch (Refused refused) { sum += refused.code; }
            catch (IndexOutOfRangeException) { sum -= 3; }
            finally { sum ^= i; }
        }
        return sum + scope.closed;
    }
}
