package dev.resilience.load;

import java.util.List;
import java.util.function.IntFunction;

/**
 * One kind of visit. Visits arrive on schedule, however slow the server is.
 *
 * @param group what the visits are counted under, such as a priority
 * @param timeout the seconds, from its intended start, after which a visit ends as late
 * @param steps the requests of one visit. Each is sent when the one before has succeeded
 * @param thinkTime the seconds between a reply and the next step. After such a pause, the timeout starts again
 */
public record Flow(
        String name,
        String group,
        Schedule schedule,
        double timeout,
        List<Step> steps,
        double thinkTime,
        Retries retries) {
    public interface Step {
        /** The request of the visit with this number, given the start of the body that its last step received. */
        Request request(int visit, String lastBody);
    }

    /**
     * A refused step is sent again up to {@code times} times, each after the same delay, whatever {@code Retry-After} says.
     * Retries count against the visit's timeout, and one that would begin after it is not sent.
     */
    public record Retries(int times, double delaySeconds) {
        public Retries {
            if (times < 0 || times > 10 || !(delaySeconds >= 0)) {
                throw new IllegalArgumentException("Retries are limited to 0 to 10, with a delay that is not negative");
            }
        }
    }

    public Flow {
        steps = List.copyOf(steps);
        if (steps.isEmpty() || !(timeout > 0 && timeout <= 60)) {
            throw new IllegalArgumentException(name + " needs at least one step, and a timeout of up to 60 s");
        }
        if (!(thinkTime >= 0 && thinkTime <= 60)) {
            throw new IllegalArgumentException(name + " needs a think time of 0 to 60 s, but has " + thinkTime);
        }
    }

    /** Visits that time out after a second. */
    public static Flow of(String name, String group, Schedule schedule, Step... steps) {
        return new Flow(name, group, schedule, 1, List.of(steps), 0, new Retries(0, 0));
    }

    /** Visits that each get this path, and time out after a second. */
    public static Flow get(String path, String group, Schedule schedule) {
        Request request = Request.get(path);
        return of(path, group, schedule, (visit, lastBody) -> request);
    }

    public Flow withTimeout(double seconds) {
        return new Flow(name, group, schedule, seconds, steps, thinkTime, retries);
    }

    public Flow withThinkTime(double seconds) {
        return new Flow(name, group, schedule, timeout, steps, seconds, retries);
    }

    public Flow withRetries(int times, double delaySeconds) {
        return new Flow(name, group, schedule, timeout, steps, thinkTime, new Retries(times, delaySeconds));
    }

    /** Adds a header to every request, whose value depends on the visit's number. It can name a user, for example. */
    public Flow withHeader(String header, IntFunction<String> value) {
        List<Step> marked = steps.stream()
                .<Step>map(step ->
                        (visit, lastBody) -> step.request(visit, lastBody).with(header + ": " + value.apply(visit)))
                .toList();
        return new Flow(name, group, schedule, timeout, marked, thinkTime, retries);
    }

    /** The same flow under another name, for when two flows get one path. */
    public Flow named(String name) {
        return new Flow(name, group, schedule, timeout, steps, thinkTime, retries);
    }
}
