// Formatting, splitting, searching and parsing text, as a save file or a protocol needs.

using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

static class Strings
{
    static readonly string[] Names = { "sword", "shield", "potion", "lantern", "rope", "map", "key" };

    static string Write(Dice dice)
    {
        var text = new StringBuilder();
        for (var i = 0; i < 1000; i++)
        {
            text.Append(Names[dice.Below(Names.Length)]).Append('_').Append(dice.Below(50)).Append(" = ");
            text.AppendFormat(CultureInfo.InvariantCulture, "{0}, {1}\n", dice.Below(100000), Names[i % 7]);
        }
        return text.ToString();
    }

    public static long Round(int number)
    {
        var text = Encoding.UTF8.GetString(Encoding.UTF8.GetBytes(Write(new Dice(number))));
        var totals = new Dictionary<string, int>();
        long sum = 0;
        foreach (var line in text.Split(new[] { '\n' }, StringSplitOptions.RemoveEmptyEntries))
        {
            var equals = line.IndexOf(" = ", StringComparison.Ordinal);
            var key = line.Substring(0, equals).ToUpperInvariant();
            var fields = line.Substring(equals + 3).Split(',');
            int total;
            totals.TryGetValue(key, out total);
            totals[key] = total + int.Parse(fields[0], CultureInfo.InvariantCulture);
            var label = key + ":" + fields[1].Trim().Replace('o', '0');
            if (label.EndsWith("d", StringComparison.Ordinal)) sum += label.Length;
        }
        foreach (var letter in text) sum = sum * 33 + (char.IsLetter(letter) ? letter : 1);
        foreach (var pair in totals) sum += pair.Key.Length * pair.Value;
        return sum;
    }
}
