// Short-lived trees, arrays, boxes and closures, beside a tree that stays.

using System;

static class Allocation
{
    class Node
    {
        readonly Node left, right;

        public Node(int depth)
        {
            if (depth == 0) return;
            left = new Node(depth - 1);
            right = new Node(depth - 1);
        }

        public int Count() => left == null ? 1 : 1 + left.Count() + right.Count();
    }

    static readonly Node Lasting = new Node(13);

    static readonly object[] Recent = new object[256];

    static Func<int> Adder(int a, int b) => () => a + b;

    public static long Round(int number)
    {
        long sum = Lasting.Count();
        for (var depth = 4; depth <= 12; depth += 4)
            for (var i = 0; i < 1 << 13 - depth; i++) sum += new Node(depth).Count();

        var dice = new Dice(number);
        for (var i = 0; i < 10000; i++)
        {
            Recent[dice.Below(256)] = i;
            Recent[dice.Below(256)] = new int[dice.Below(16)];
            Recent[dice.Below(256)] = Adder(i, number);
        }
        foreach (var kept in Recent) sum += kept as int? ?? (kept as int[])?.Length ?? ((Func<int>)kept)();
        return sum;
    }
}
