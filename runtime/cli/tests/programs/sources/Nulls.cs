// The faults come both before and after the method that makes them is hot.

using System;
using System.Runtime.CompilerServices;

class Nulls {
    int value = 3;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Read(Nulls from, int divisor) => from.value / divisor;

    static void Main() {
        int total = 0, nulls = 0, divisions = 0;
        for (int round = 0; round < 200000; round++) {
            try {
                total += Read(round % 1000 == 0 ? null : new Nulls(), round % 7001 == 1 ? 0 : 1);
            } catch (NullReferenceException) {
                nulls++;
            } catch (DivideByZeroException) {
                divisions++;
            }
        }
        Console.WriteLine($"{total}, {nulls} null references, {divisions} divisions by zero");
    }
}
