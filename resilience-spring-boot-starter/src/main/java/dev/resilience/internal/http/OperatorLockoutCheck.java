package dev.resilience.internal.http;

import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.settings.Durations;
import dev.resilience.core.spi.settings.Per;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPatternParser;

/**
 * Refuses a change that its sender could not undo: one that puts the sender on the deny list, which covers the
 * actuator, or one that makes a rule on the actuator's own paths too strict.
 *
 * <p>A rule is too strict if it covers writes to the changes endpoint, and has a timeout under 1 s or an unsafe limit.
 * An enforced limit is unsafe if it is not per address or user, allows less than one request in 10 s, or is shared with
 * {@code on-outage: deny}.
 */
final class OperatorLockoutCheck {
    /** How long an operator may have to wait for a permit. */
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);

    /** A write may have to wait for the store. */
    private static final Duration SHORTEST_TIMEOUT = Duration.ofSeconds(1);

    private static final Duration ENDLESS = ChronoUnit.FOREVER.getDuration();

    record Rule(
            RuleSettings settings,
            List<GuardValues> limits,
            @Nullable GuardValues timeout) {}

    private final Set<RequestState> postsInProgress = ConcurrentHashMap.newKeySet();
    private final WebEnvironment environment;

    OperatorLockoutCheck(WebEnvironment environment) {
        this.environment = environment;
    }

    /** Under WebFlux an endpoint's thread does not know its request, so the POST requests in progress are recorded. */
    void arrive(RequestState request, String method, PathContainer path) {
        request.changesSettings = method.equals("POST") && endsAtChanges(path);
        if (environment.reactive && request.changesSettings) {
            postsInProgress.add(request);
        }
    }

    private boolean endsAtChanges(PathContainer path) {
        List<PathContainer.Element> elements = path.elements();
        return !elements.isEmpty()
                && elements.get(elements.size() - 1) instanceof PathContainer.PathSegment last
                && environment.actuator.changesSuffix().endsWith("/" + last.valueToMatch());
    }

    void leave(RequestState request) {
        postsInProgress.remove(request);
    }

    private Stream<RequestState> senders() {
        String endpoint = environment.actuator.changesSuffix();
        return Stream.concat(
                        Stream.ofNullable(CurrentCall.request() instanceof RequestState own ? own : null),
                        postsInProgress.stream())
                .filter(request -> String.valueOf(request.handlerPattern()).endsWith(endpoint));
    }

    /** A rule that was already this strict is not refused, so that a deployed one can be loosened step by step. */
    void checkNotLockedOut(String key, Rule next, @Nullable Rule before) {
        senders().forEach(sender -> {
            Duration wait = longestWait(next, sender);
            if (wait.compareTo(LONGEST_WAIT) > 0
                    && (before == null || wait.compareTo(longestWait(before, sender)) > 0)) {
                throw new IllegalArgumentException(key + " would lock you out of the actuator, so that you could not"
                        + " undo it. Exclude " + environment.actuator.changes() + " from it. Or give it only limits per"
                        + " ip or user that allow a request every " + Durations.format(LONGEST_WAIT)
                        + ", and no timeout under " + Durations.format(SHORTEST_TIMEOUT) + ".");
            }
        });
    }

    private Duration longestWait(Rule rule, RequestState sender) {
        GuardValues timeout = rule.timeout;
        if (!coversChanges(rule.settings)) {
            return Duration.ZERO;
        }
        if (timeout != null
                && timeout.text("mode").equals("enforce")
                && Durations.parse(timeout.text("duration")).compareTo(SHORTEST_TIMEOUT) < 0) {
            return ENDLESS;
        }
        return rule.limits.stream()
                .filter(limit -> limit.text("mode").equals("enforce"))
                .filter(limit -> !(limit.isPer(Per.Source.USER) ? sender.exempt : sender.exemptOnArrival))
                .map(limit -> longestWait(limit, sender))
                .max(Comparator.naturalOrder())
                .orElse(Duration.ZERO);
    }

    /**
     * Other callers can use up an allowance that is not the sender's own, and a store's outage can block a shared one.
     */
    private static Duration longestWait(GuardValues limit, RequestState sender) {
        if (!limit.countsAddresses()
                || (limit.text("shared").equals("true")
                        && limit.text("on-outage").equals("deny"))) {
            return ENDLESS;
        }
        List<String> own = Stream.of(sender.ip(), "ip:" + sender.ip(), sender.user(), "user:" + sender.user())
                .map(key -> "overrides[" + key + "]")
                .toList();
        return limit.values().keySet().stream()
                .filter(name -> name.equals("rate") || name.startsWith("tiers.") || own.contains(name))
                .map(name -> interval(limit.text(name)))
                .max(Comparator.naturalOrder())
                .orElse(Duration.ZERO);
    }

    /** The time between two permits of a normalized rate, such as {@code 5/10s} or {@code 60/m}. */
    private static Duration interval(String rate) {
        int slash = rate.indexOf('/');
        return Durations.parse(rate.substring(slash + 1).replaceFirst("^(?=\\D)", "1"))
                .dividedBy(Long.parseLong(rate.substring(0, slash)));
    }

    private boolean coversChanges(RuleSettings rule) {
        PathContainer path = PathContainer.parsePath(environment.actuator.changes());
        List<String> actuatorPaths = environment.actuator.all();
        PathPatternParser forRules = environment.parserForRules();
        return rule.covers("POST")
                && rule.path().all().stream()
                        .filter(pattern -> actuatorPaths.stream().anyMatch(pattern::startsWith))
                        .anyMatch(pattern -> forRules.parse(pattern).matches(path))
                && rule.exclude().all().stream()
                        .noneMatch(
                                pattern -> environment.parser().parse(pattern).matches(path));
    }

    void checkNotLockedOut(CallerList deny) {
        senders().filter(deny::denies).findAny().ifPresent(request -> {
            throw new IllegalArgumentException("http.deny would lock you out of the actuator, so that you could"
                    + " not undo it. You are ip:" + request.client()
                    + (request.user() == null ? "" : ", user:" + request.user())
                    + (request.tenant() == null ? "" : ", tenant:" + request.tenant())
                    + ". Narrow the list, or send the change as another caller.");
        });
    }
}
