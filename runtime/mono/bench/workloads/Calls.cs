// Recursion, and layers of short methods and properties.

static class Calls
{
    class Account
    {
        public long Balance { get; private set; }
        public int Refusals { get; private set; }

        public bool CanPay(int amount) => Balance >= amount;

        public void Deposit(int amount) { Balance += amount; }

        public bool TryPay(Account payee, int amount, out int fee)
        {
            fee = Clamp(amount / 16, 1, 20);
            if (!CanPay(amount + fee))
            {
                Refusals++;
                return false;
            }
            Deposit(-amount - fee);
            payee.Deposit(amount);
            return true;
        }
    }

    static int Clamp(int value, int low, int high) => value < low ? low : value > high ? high : value;

    static int Fibonacci(int n) => n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);

    static int Takeuchi(int x, int y, int z) =>
        y >= x ? z : Takeuchi(Takeuchi(x - 1, y, z), Takeuchi(y - 1, z, x), Takeuchi(z - 1, x, y));

    static void Swap<T>(ref T a, ref T b)
    {
        var first = a;
        a = b;
        b = first;
    }

    public static long Round(int number)
    {
        var dice = new Dice(number);
        Account payer = new Account(), payee = new Account();
        long fees = 0;
        for (var i = 0; i < 50000; i++)
        {
            int fee;
            if (payer.TryPay(payee, dice.Below(400), out fee)) fees += fee;
            else payer.Deposit(1000);
            Swap(ref payer, ref payee);
        }
        return fees + payer.Balance + payee.Refusals + Fibonacci(25 + number % 2) + Takeuchi(20, 14, 7);
    }
}
