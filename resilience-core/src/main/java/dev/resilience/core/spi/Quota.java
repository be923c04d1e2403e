package dev.resilience.core.spi;

/**
 * Where one caller stands with one rate limit.
 *
 * @param left the permits that it could take now
 * @param resetNanos the time until it has them all again or, if it was refused, until it may try again
 */
public record Quota(String name, int count, long periodNanos, long left, long resetNanos) {
    /** A call's target that wants to know which of its limits is nearest to refusing. */
    public interface Observer {
        long fewestLeft();

        void observe(Quota tightest);
    }
}
