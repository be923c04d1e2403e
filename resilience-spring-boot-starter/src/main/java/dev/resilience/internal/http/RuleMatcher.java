package dev.resilience.internal.http;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Plan;
import dev.resilience.core.spi.Policy;
import dev.resilience.internal.context.HandlerRefusal;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/** Compiles each combination of matching rules, once, into a plan before authentication and a plan after it. */
final class RuleMatcher {
    private static final int MAX_COMBINATIONS = 10_000;

    /**
     * What applies to a request.
     *
     * @param pattern that of the most specific rule, or null if none matches
     * @param probe whether it asks for the application's health
     * @param timed whether a timeout applies
     * @param limitsAfter whether {@code after} holds any limit
     * @param matches the numbers of the patterns that match
     * @param charged the limits in {@code before}
     */
    record Match(
            @Nullable String pattern,
            @Nullable Priority priority,
            boolean actuator,
            boolean probe,
            boolean timed,
            Plan before,
            Plan after,
            boolean limitsAfter,
            List<Canary> canaries,
            BitSet matches,
            List<HttpRuleDefinitions.Limit> charged) {}

    private enum ActuatorPath {
        PROBE,
        OTHER
    }

    /** The source is a rule, a canary, or a kind of actuator endpoint. */
    private record Entry(PathPattern pattern, Object source) {}

    private final HttpRuleDefinitions definitions;
    private final List<Entry> entries = new ArrayList<>();
    private final PathIndex index;
    private final BitSet ofActuator = new BitSet();
    private final BitSet forAllMethods;
    private final Map<String, BitSet> forMethod = new HashMap<>();
    private final Map<BitSet, Match> compiled = new ConcurrentHashMap<>();
    private final List<String> actuatorPaths;

    RuleMatcher(HttpRuleDefinitions definitions, WebEnvironment environment) {
        this.definitions = definitions;
        actuatorPaths = environment.actuatorPaths();
        PathPatternParser parser = environment.parser();
        // Many back ends ignore case.
        PathPatternParser forRules = environment.isGateway() ? ignoringCase() : parser;
        BiConsumer<PathPatterns, Object> add =
                (paths, source) -> paths.all().forEach(path -> entries.add(new Entry(forRules.parse(path), source)));
        // Of two rules with the same path, the one that names its methods is more specific.
        definitions.rules.stream()
                .sorted(Comparator.comparing(
                        rule -> rule.settings().methods().all().isEmpty()))
                .forEach(rule -> add.accept(rule.settings().path(), rule));
        definitions
                .canaries
                .values()
                .forEach(canary -> add.accept(canary.settings().path(), canary));
        List<String> probes = environment.probePaths();
        actuatorPaths.forEach(path -> entries.add(
                probes.contains(path)
                        ? new Entry(parser.parse(path), ActuatorPath.PROBE)
                        : new Entry(parser.parse(path + "/**"), ActuatorPath.OTHER)));
        String health = environment.healthPath();
        if (actuatorPaths.stream().anyMatch(path -> (health + "/").startsWith(path + "/"))) {
            entries.add(new Entry(parser.parse(health + "/**"), ActuatorPath.PROBE));
        }
        entries.sort(Comparator.comparing(Entry::pattern));
        index = new PathIndex(entries.stream().map(Entry::pattern).toList(), forRules.isCaseSensitive());
        for (int i = 0; i < entries.size(); i++) {
            ofActuator.set(i, entries.get(i).source instanceof ActuatorPath);
        }
        forAllMethods = covering("");
        RuleSettings.METHODS.forEach(method -> forMethod.put(method, covering(method)));
    }

    private static PathPatternParser ignoringCase() {
        PathPatternParser parser = new PathPatternParser();
        parser.setCaseSensitive(false);
        return parser;
    }

    private BitSet covering(String method) {
        BitSet numbers = new BitSet();
        for (int i = 0; i < entries.size(); i++) {
            numbers.set(
                    i,
                    !(entries.get(i).source instanceof HttpRule rule)
                            || rule.settings().covers(method));
        }
        return numbers;
    }

    /**
     * If {@code first} is given, the request was admitted with that match and then rewritten. The rules of both apply.
     */
    Match find(String method, PathContainer path, @Nullable Match first) {
        return matchOf(method, index.matches(path), first);
    }

    /** As {@link #find}, for a request that no controller takes. It meets the rules of all that it may be taken for. */
    Match findForAnyReading(String method, List<PathContainer> paths, @Nullable Match first) {
        BitSet matches = new BitSet();
        for (PathContainer path : paths) {
            PathReadings.of(path).forEach(reading -> matches.or(index.matches(reading)));
        }
        matches.andNot(ofActuator);
        return matchOf(method.toUpperCase(Locale.ROOT), matches, first);
    }

    private Match matchOf(String method, BitSet matches, @Nullable Match first) {
        matches.and(forMethod.getOrDefault(method, forAllMethods));
        BitSet key = matches;
        if (first != null) {
            matches.or(first.matches);
            key = keyAfter(first, matches);
        }
        Match match = compiled.get(key);
        if (match == null) {
            match = compile(matches, first);
            if (compiled.size() < MAX_COMBINATIONS) {
                compiled.put(key, match);
            }
        }
        return match;
    }

    /**
     * The cache key of a rewritten request: the bits of all matches, a marker bit, and the bits of its original
     * matches.
     */
    private BitSet keyAfter(Match first, BitSet matches) {
        BitSet key = (BitSet) matches.clone();
        key.set(entries.size());
        first.matches.stream().forEach(number -> key.set(entries.size() + 1 + number));
        return key;
    }

    private Match compile(BitSet numbers, @Nullable Match first) {
        List<Entry> matches = numbers.stream().mapToObj(entries::get).toList();
        boolean actuator = first != null
                ? first.actuator
                : matches.stream().anyMatch(entry -> entry.source() instanceof ActuatorPath);
        boolean probe = actuator && matches.stream().anyMatch(entry -> entry.source() == ActuatorPath.PROBE);
        String pattern = null;
        Set<HttpRule> rules = new LinkedHashSet<>();
        Set<Canary> canaries = new LinkedHashSet<>();
        for (Entry entry : matches) {
            String path = entry.pattern().getPatternString();
            // A flood on /** must not fail the health probes, nor lock the operator out.
            if (actuator && actuatorPaths.stream().noneMatch(path::startsWith)) {
                continue;
            }
            if (entry.source() instanceof HttpRule rule) {
                pattern = rules.isEmpty() ? path : pattern;
                rules.add(rule);
            } else if (entry.source() instanceof Canary canary) {
                canaries.add(canary);
            }
        }
        Optional<HttpRule> ranking = rules.stream()
                .filter(rule -> rule.settings().priority() != null)
                .findFirst();
        Optional<String> timeout = rules.stream()
                .filter(rule -> rule.settings().timeout() != null)
                .findFirst()
                .map(rule -> HttpRule.guardName(rule.name));
        RuleAdmission admission =
                rules.stream().findFirst().map(rule -> rule.admission).orElse(definitions.admissionWithoutRule);

        List<Policy.Placed> before = new ArrayList<>();
        List<Policy.Placed> after = new ArrayList<>();
        List<HttpRuleDefinitions.Limit> limits = rules.stream()
                .flatMap(rule -> rule.settings().limits().all().stream())
                .map(definitions::limit)
                .distinct()
                .toList();
        List<HttpRuleDefinitions.Limit> charged = first != null
                ? first.charged
                : limits.stream().filter(limit -> !limit.needsLogin()).toList();
        limits.forEach(limit -> (charged.contains(limit) ? before : after).addAll(limit.policies()));
        boolean limitsAfter = !after.isEmpty();
        Stream.of(before, after)
                .filter(policies -> !policies.isEmpty())
                .forEach(policies -> policies.add(HandlerRefusal.LISTENER));
        // Timeouts go outside the limits here, because a wait for a permit is part of the request's time.
        before.add(new Policy.Placed(-2, Permits.untilTheEnd(RuleMatcher::callersDeadline)));
        timeout.map(definitions::timeout)
                .ifPresent(
                        policy -> before.add(policy.wrap(Permits::untilTheEnd).at(-1)));
        if (!actuator) {
            before.add(new Policy.Placed(Policy.Placed.METER, Permits.untilTheEnd(admission::admit)));
            after.add(new Policy.Placed(Policy.Placed.METER, Permits.untilTheEnd(admission::readmit)));
        }
        before.add(new Policy.Placed(Policy.Placed.INNERMOST, RuleMatcher::joinPlans));
        return new Match(
                pattern,
                ranking.map(rule -> rule.settings().priority()).orElse(null),
                actuator,
                probe,
                timeout.isPresent(),
                definitions.engine.plan(List.of(), before),
                definitions.engine.plan(List.of(), after),
                limitsAfter,
                List.copyOf(canaries),
                numbers,
                charged);
    }

    private static Decision callersDeadline(Call call) {
        DeadlineScope deadline = RequestState.of(call).callersDeadline;
        if (deadline == null) {
            return Decision.PASS;
        }
        if (deadline.isExpired()) {
            call.fail(deadline.exceeded(null));
            return Decision.DONE;
        }
        return call.enforce(deadline);
    }

    /**
     * If the plan after authentication refuses, the work never began, so the limits before authentication refund their
     * permits.
     */
    private static Decision joinPlans(Call call) {
        RequestState request = RequestState.of(call);
        request.deadline = call.deadline();
        return (Permit) ended -> {
            Throwable refusal = request.deferredRefusal();
            if (refusal != null) {
                ended.fail(refusal);
            }
            ended.setStarted(ended.started() && refusal == null && !request.denied);
            return Decision.DONE;
        };
    }
}
