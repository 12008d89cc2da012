// Virtual, interface and delegate calls and casts, at sites that see one class and that see several.

using System;

static class Dispatch
{
    interface IDamageable
    {
        void Hit(int damage);
    }

    abstract class Actor
    {
        public int position;

        public virtual int Speed => 1;

        public abstract void Update(int frame);
    }

    class Rock : Actor
    {
        public override void Update(int frame) { }
    }

    class Walker : Actor, IDamageable
    {
        public override void Update(int frame) { position += Speed; }

        public virtual void Hit(int damage) { position -= damage; }
    }

    class Runner : Walker
    {
        public override int Speed => 3;
    }

    sealed class Flyer : Runner
    {
        public override void Update(int frame)
        {
            base.Update(frame);
            position ^= frame & 3;
        }

        public override void Hit(int damage) { base.Hit(2 * damage); }
    }

    static Actor Spawn(int kind) =>
        kind == 0 ? new Rock() : kind == 1 ? new Walker() : kind == 2 ? new Runner() : (Actor)new Flyer();

    public static long Round(int number)
    {
        var dice = new Dice(number);
        var actors = new Actor[200];
        for (var i = 0; i < actors.Length; i++) actors[i] = Spawn(dice.Below(4));
        var targets = Array.ConvertAll(actors, actor => (IDamageable)new Walker());
        long score = 0;
        Func<Actor, int> rate = actor => actor.position & 7;
        Action<int> scored = points => score += points;
        Action<int> frameEnded = actors[0].Update;
        frameEnded += scored;

        for (var frame = 0; frame < 800; frame++)
        {
            foreach (var actor in actors)
            {
                actor.Update(frame);
                (actor as IDamageable)?.Hit(frame & 1);
                scored(rate(actor));
            }
            foreach (var target in targets) target.Hit(1);
            frameEnded(frame);
        }
        return score + ((Walker)targets[0]).position;
    }
}
