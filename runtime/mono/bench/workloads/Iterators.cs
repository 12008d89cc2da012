// Coroutines, and LINQ over them.

using System.Collections;
using System.Collections.Generic;
using System.Linq;

static class Iterators
{
    class Patrol
    {
        public int position;

        public IEnumerator Walk(int length)
        {
            for (var lap = 0; lap < 10; lap++)
                for (var step = 0; step < length; step++)
                {
                    position += lap % 2 == 0 ? step : -1;
                    yield return null;
                }
        }
    }

    static IEnumerable<int> Collatz(int n)
    {
        for (; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) yield return n;
    }

    public static long Round(int number)
    {
        var patrols = Enumerable.Range(0, 100).Select(_ => new Patrol()).ToList();
        var running = patrols.Select((patrol, index) => patrol.Walk(10 + index)).ToList();
        while (running.Count > 0) running.RemoveAll(coroutine => !coroutine.MoveNext());

        var odd = Enumerable.Range(1 + number, 500).SelectMany(Collatz).Where(n => n % 2 == 1);
        var largest = odd.GroupBy(n => n % 17).OrderBy(group => group.Key).Select(group => group.Max());
        return largest.Aggregate(0L, (sum, n) => sum * 7 + n) + patrols.Sum(patrol => patrol.position);
    }
}
