package dev.resilience.load;

import java.util.List;

/**
 * One kind of visit. Visits arrive on schedule however the server is doing.
 *
 * @param group what the visits are counted under, such as a priority
 * @param patience the seconds, from its intended start, after which a visit hangs up
 * @param steps the requests of one visit. Each is sent when the one before has succeeded
 */
public record Flow(String name, String group, Schedule schedule, double patience, List<Step> steps) {
    public interface Step {
        /** The request of the visit with this number, given the start of the body that its last step received. */
        Request request(int visit, String lastBody);
    }

    public Flow {
        steps = List.copyOf(steps);
        if (steps.isEmpty() || !(patience > 0 && patience <= 60)) {
            throw new IllegalArgumentException(name + " needs at least one step, and a patience of up to 60 s");
        }
    }

    /** Visits that hang up after a second. */
    public static Flow of(String name, String group, Schedule schedule, Step... steps) {
        return new Flow(name, group, schedule, 1, List.of(steps));
    }

    /** Visits that each get this path, and hang up after a second. */
    public static Flow get(String path, String group, Schedule schedule) {
        Request request = Request.get(path);
        return of(path, group, schedule, (visit, lastBody) -> request);
    }

    public Flow withPatience(double seconds) {
        return new Flow(name, group, schedule, seconds, steps);
    }
}
