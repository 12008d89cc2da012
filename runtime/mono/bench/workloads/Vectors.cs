// Structs passed by value through operators, in the manner of UnityEngine's Vector3 and Quaternion.

using System;

static class Vectors
{
    struct Vector
    {
        public float x, y, z;

        public Vector(float x, float y, float z) { this.x = x; this.y = y; this.z = z; }

        public float Length => (float)Math.Sqrt(Dot(this, this));

        public Vector Normalized => this * (1 / Length);

        public static Vector operator +(Vector a, Vector b) => new Vector(a.x + b.x, a.y + b.y, a.z + b.z);
        public static Vector operator -(Vector a, Vector b) => new Vector(a.x - b.x, a.y - b.y, a.z - b.z);
        public static Vector operator *(Vector a, float k) => new Vector(a.x * k, a.y * k, a.z * k);

        public static float Dot(Vector a, Vector b) => a.x * b.x + a.y * b.y + a.z * b.z;

        public static Vector Cross(Vector a, Vector b) =>
            new Vector(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);

        public static Vector Reflect(Vector v, Vector normal) => v - normal * (2 * Dot(v, normal));
    }

    struct Rotation
    {
        public Vector axis;
        public float w;

        public static Vector operator *(Rotation q, Vector v)
        {
            var twice = Vector.Cross(q.axis, v) * 2;
            return v + twice * q.w + Vector.Cross(q.axis, twice);
        }
    }

    struct Particle
    {
        public Vector position, velocity;

        public void Step(Rotation swirl, float time)
        {
            velocity = swirl * velocity + new Vector(0, -9.8f, 0) * time;
            position += velocity * time;
            if (position.Length > 10)
            {
                var normal = position.Normalized;
                velocity = Vector.Reflect(velocity, normal) * 0.9f;
                position = normal * 9.99f;
            }
        }
    }

    public static long Round(int number)
    {
        var dice = new Dice(number);
        var particles = new Particle[200];
        for (var i = 0; i < particles.Length; i++)
            particles[i].velocity = new Vector(dice.Below(20) - 10, dice.Below(20), dice.Below(20) - 10);
        var swirl = new Rotation { axis = new Vector(0, 0.02f, 0), w = 0.9998f };
        for (var step = 0; step < 150; step++)
            for (var i = 0; i < particles.Length; i++) particles[i].Step(swirl, 0.02f);

        var centre = new Vector();
        foreach (var particle in particles) centre += particle.position;
        return BitConverter.DoubleToInt64Bits(centre.Length);
    }
}
