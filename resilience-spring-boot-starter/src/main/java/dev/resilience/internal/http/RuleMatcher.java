package dev.resilience.internal.http;

import dev.resilience.core.Priority;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/** Finds the rules and canaries that match a request. Each combination of them is compiled once, and then cached. */
final class RuleMatcher {
    /** Bounds the cache. A further combination is compiled for each request. */
    private static final int MAX_COMBINATIONS = 10_000;

    /**
     * What applies to a request.
     *
     * @param matcher the one that found it. The numbers in {@code matches} are valid only there
     * @param pattern that of the most specific rule, or null if none matches
     * @param probe whether it asks for the application's health
     * @param matches the numbers of the patterns that match
     */
    record Match(
            RuleMatcher matcher,
            @Nullable String pattern,
            @Nullable Priority priority,
            boolean actuator,
            boolean probe,
            RulePlans plans,
            List<Canary> canaries,
            BitSet matches) {}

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
        actuatorPaths = environment.actuator.all();
        PathPatternParser parser = environment.parser();
        PathPatternParser forRules = environment.parserForRules();
        ruleSet = definitions.rules.current();
        // Of two rules with the same path, the one that names its methods is more specific.
        ruleSet.rules().stream()
                .sorted(Comparator.comparing(
                        rule -> rule.settings().methods().all().isEmpty()))
                .forEach(rule -> {
                    // Case counts in an exclusion even on a gateway, because another spelling may be another resource.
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
        List<String> probes = environment.actuator.probes();
        actuatorPaths.forEach(path -> entries.add(
                probes.contains(path)
                        ? new Entry(parser.parse(path), ActuatorPath.PROBE)
                        : new Entry(parser.parse(path + "/**"), ActuatorPath.OTHER)));
        String health = environment.actuator.health();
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

    /**
     * Each form of a path is checked against the exclusions separately, so that an excluded prefix cannot bypass a
     * rule.
     */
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

    /** As {@link #find}, for a request that no controller handles. The rules of all forms of its paths apply. */
    Match findForAllForms(String method, List<PathContainer> paths, @Nullable Match first) {
        BitSet matches = new BitSet();
        for (PathContainer path : paths) {
            PathForms.of(path).forEach(form -> matches.or(matches(form)));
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
        Priority priority = rules.stream()
                .flatMap(rule -> Stream.ofNullable(rule.settings().priority()))
                .findFirst()
                .orElse(null);
        RulePlans plans = RulePlans.of(definitions, rules, actuator, first == null ? null : first.plans);
        return new Match(this, pattern, priority, actuator, probe, plans, List.copyOf(canaries), numbers);
    }
}
