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
     * @param matcher the one that found it, which alone knows what its numbers mean
     * @param pattern that of the most specific rule, or null if none matches
     * @param probe whether it asks for the application's health
     * @param timed whether a timeout applies
     * @param limitsAfter whether {@code after} holds any limit
     * @param matches the numbers of the patterns that match
     * @param charged the limits in {@code before}
     */
    record Match(
            RuleMatcher matcher,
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
            List<RuleSet.Limit> charged) {}

    private enum ActuatorPath {
        PROBE,
        OTHER
    }

    /** The source is a rule, a canary, or a kind of actuator endpoint. */
    private record Entry(PathPattern pattern, List<PathPattern> excluded, Object source) {
        Entry(PathPattern pattern, Object source) {
            this(pattern, List.of(), source);
        }
    }

    private static final PathContainer ROOT = PathContainer.parsePath("/");

    private final HttpRuleDefinitions definitions;
    private final RuleSet ruleSet;
    private final List<Entry> entries = new ArrayList<>();
    private final PathIndex index;
    private final BitSet ofActuator = new BitSet();
    private final BitSet withExclusions = new BitSet();
    private final BitSet forAllMethods;
    private final Map<String, BitSet> forMethod = new HashMap<>();
    private final Map<BitSet, Match> compiled = new ConcurrentHashMap<>();
    private final List<String> actuatorPaths;

    RuleMatcher(HttpRuleDefinitions definitions, WebEnvironment environment) {
        this.definitions = definitions;
        actuatorPaths = environment.actuatorPaths();
        PathPatternParser parser = environment.parser();
        PathPatternParser forRules = environment.parserForRules();
        ruleSet = definitions.rules.current();
        // Of two rules with the same path, the one that names its methods is more specific.
        ruleSet.rules().stream()
                .sorted(Comparator.comparing(
                        rule -> rule.settings().methods().all().isEmpty()))
                .forEach(rule -> {
                    // Case counts in an exclusion even on a gateway, since another spelling may be another resource.
                    List<PathPattern> excluded = rule.settings().exclude().all().stream()
                            .map(parser::parse)
                            .toList();
                    rule.settings()
                            .path()
                            .all()
                            .forEach(path -> entries.add(new Entry(forRules.parse(path), excluded, rule)));
                });
        for (Canary canary : definitions.canaries.values()) {
            canary.settings().path().all().forEach(path -> entries.add(new Entry(forRules.parse(path), canary)));
        }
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
            withExclusions.set(i, !entries.get(i).excluded.isEmpty());
        }
        forAllMethods = covering("");
        RuleSettings.METHODS.forEach(method -> forMethod.put(method, covering(method)));
    }

    boolean hasRules() {
        return !ruleSet.rules().isEmpty();
    }

    /** Each reading of a path is excluded by itself, so that an excluded prefix is no way around a rule. */
    private BitSet matches(PathContainer path) {
        BitSet found = index.matches(path);
        if (found.intersects(withExclusions)) {
            for (int i = found.nextSetBit(0); i >= 0; i = found.nextSetBit(i + 1)) {
                for (PathPattern excluded : entries.get(i).excluded) {
                    if (excluded.matches(path.value().isEmpty() ? ROOT : path)) {
                        found.clear(i);
                    }
                }
            }
        }
        return found;
    }

    private BitSet covering(String method) {
        BitSet numbers = new BitSet();
        for (int i = 0; i < entries.size(); i++) {
            numbers.set(
                    i,
                    !(entries.get(i).source instanceof RuleSet.Rule rule)
                            || rule.settings().covers(method));
        }
        return numbers;
    }

    /**
     * If {@code first} is given, the request was admitted with that match and then rewritten. The rules of both apply.
     */
    Match find(String method, PathContainer path, @Nullable Match first) {
        return matchOf(method, matches(path), first);
    }

    /** As {@link #find}, for a request that no controller takes. It meets the rules of all that it may be taken for. */
    Match findForAnyReading(String method, List<PathContainer> paths, @Nullable Match first) {
        BitSet matches = new BitSet();
        for (PathContainer path : paths) {
            PathReadings.of(path).forEach(reading -> matches.or(matches(reading)));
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
        Set<RuleSet.Rule> rules = new LinkedHashSet<>();
        Set<Canary> canaries = new LinkedHashSet<>();
        for (Entry entry : matches) {
            String path = entry.pattern().getPatternString();
            // A flood on /** must not fail the health probes, nor lock the operator out.
            if (actuator && actuatorPaths.stream().noneMatch(path::startsWith)) {
                continue;
            }
            if (entry.source() instanceof RuleSet.Rule rule) {
                pattern = rules.isEmpty() ? path : pattern;
                rules.add(rule);
            } else if (entry.source() instanceof Canary canary) {
                canaries.add(canary);
            }
        }
        Optional<RuleSet.Rule> ranking = rules.stream()
                .filter(rule -> rule.settings().priority() != null)
                .findFirst();
        Optional<Policy.Placed> timeout = rules.stream()
                .flatMap(rule -> Stream.ofNullable(rule.timeout()))
                .findFirst();
        RuleAdmission admission =
                rules.stream().findFirst().map(RuleSet.Rule::admission).orElse(definitions.admissionWithoutRule);
        List<Policy.Placed> before = new ArrayList<>();
        List<Policy.Placed> after = new ArrayList<>();
        List<RuleSet.Limit> limits = rules.stream()
                .flatMap(rule -> rule.limits().stream())
                .distinct()
                .toList();
        List<RuleSet.Limit> charged = first != null
                ? first.charged
                : limits.stream().filter(limit -> !limit.needsLogin()).toList();
        limits.forEach(limit -> (charged.contains(limit) ? before : after).addAll(limit.policies()));
        boolean limitsAfter = !after.isEmpty();
        Stream.of(before, after)
                .filter(policies -> !policies.isEmpty())
                .forEach(policies -> policies.add(HandlerRefusal.LISTENER));
        // Timeouts go outside the limits here, because a wait for a permit is part of the request's time.
        before.add(new Policy.Placed(-2, Permits.untilTheEnd(RuleMatcher::callersDeadline)));
        timeout.ifPresent(policy -> before.add(policy.wrap(Permits::untilTheEnd).at(-1)));
        if (!actuator) {
            before.add(new Policy.Placed(Policy.Placed.METER, Permits.untilTheEnd(admission::admit)));
            after.add(new Policy.Placed(Policy.Placed.METER, Permits.untilTheEnd(admission::readmit)));
        }
        before.add(new Policy.Placed(Policy.Placed.INNERMOST, RuleMatcher::joinPlans));
        return new Match(
                this,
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
