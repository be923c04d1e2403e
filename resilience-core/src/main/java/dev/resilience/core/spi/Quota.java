package dev.resilience.core.spi;

/**
 * One caller's remaining allowance under one rate limit.
 *
 * @param name the rate limit's name
 * @param count the permits in each period
 * @param left the permits that the caller could take now
 * @param resetNanos the time until it has them all again or, if it was refused, until it may try again
 */
public record Quota(String name, int count, long periodNanos, long left, long resetNanos) {
    /** Implemented by a {@link Request} to learn which of its rate limits is closest to refusing. */
    public interface Observer {
        /** The fewest permits left in any quota that was observed so far. */
        long fewestLeft();

        /** Receives the quota that is now the closest to refusing. */
        void observe(Quota tightest);
    }
}
