// The class library's generic collections, with keys that are numbers, structs and objects.

using System;
using System.Collections.Generic;

static class Collections
{
    struct Cell : IEquatable<Cell>
    {
        public int x, y;

        public bool Equals(Cell other) => x == other.x && y == other.y;

        public override int GetHashCode() => x * 397 ^ y;
    }

    class Item
    {
        public int price;
    }

    const int Side = 60;

    static int FarthestDistance(HashSet<Cell> walls)
    {
        var distances = new Dictionary<Cell, int> { [new Cell()] = 0 };
        var frontier = new Queue<Cell>(distances.Keys);
        var distance = 0;
        while (frontier.Count > 0)
        {
            var cell = frontier.Dequeue();
            distance = distances[cell];
            for (var way = 0; way < 4; way++)
            {
                var next = new Cell { x = cell.x + (way - 1) % 2, y = cell.y + (way - 2) % 2 };
                var isOpen = (uint)next.x < Side && (uint)next.y < Side && !walls.Contains(next);
                if (!isOpen || distances.ContainsKey(next)) continue;
                distances.Add(next, distance + 1);
                frontier.Enqueue(next);
            }
        }
        return distance * distances.Count;
    }

    public static long Round(int number)
    {
        var dice = new Dice(number);
        var walls = new HashSet<Cell>();
        for (var i = 0; i < 600; i++) walls.Add(new Cell { x = 1 + dice.Below(Side), y = dice.Below(Side) });

        var counts = new Dictionary<int, int>();
        var items = new List<Item>();
        for (var i = 0; i < 20000; i++)
        {
            int key = dice.Below(2000), count;
            if (!counts.TryGetValue(key, out count)) items.Add(new Item { price = dice.Below(1 << 20) });
            counts[key] = count + 1;
        }
        items.Sort((a, b) => a.price.CompareTo(b.price));
        items.RemoveAll(item => item.price % 3 == 0);
        var ranks = new SortedDictionary<int, Item>();
        foreach (var item in items) ranks[item.price % 512] = item;

        long sum = FarthestDistance(walls);
        foreach (var pair in counts) sum += pair.Key * pair.Value;
        foreach (var pair in ranks) sum = sum * 3 + pair.Value.price;
        return sum;
    }
}
