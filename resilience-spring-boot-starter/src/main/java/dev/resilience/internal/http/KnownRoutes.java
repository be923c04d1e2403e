package dev.resilience.internal.http;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import org.springframework.web.util.pattern.PatternParseException;

/** The routes that requests have reached. They tell the first filter a request's route, before Spring has chosen a handler. */
final class KnownRoutes {
    /** The limit for each HTTP method. Further routes share one gate. */
    private static final int MAX_ROUTES = 2000;

    /** A handler's pattern, as text and parsed. */
    record Route(String method, String pattern, PathPattern parsed) {}

    private record Table(List<Route> routes, PathIndex index) {}

    private final Map<String, Table> byMethod = new ConcurrentHashMap<>();

    /**
     * The patterns that have been learned, by method. Some requests never match their handler's pattern, as after a
     * forward. This keeps each of them from adding that pattern again.
     */
    private final Map<String, Set<String>> seen = new ConcurrentHashMap<>();

    private final PathPatternParser parser;

    KnownRoutes(PathPatternParser parser) {
        this.parser = parser;
    }

    /** The most specific known route for this request. A route that has not been seen may be more specific still. */
    @Nullable
    Route find(String method, PathContainer path) {
        Table table = byMethod.get(method);
        int first = table == null ? -1 : table.index.matches(path).nextSetBit(0);
        return table == null || first < 0 ? null : table.routes.get(first);
    }

    void learn(String method, String pattern) {
        if (!RuleSettings.METHODS.contains(method)) {
            return;
        }
        Set<String> patterns = seen.computeIfAbsent(method, absent -> ConcurrentHashMap.newKeySet());
        if (patterns.contains(pattern) || patterns.size() >= MAX_ROUTES || !patterns.add(pattern)) {
            return;
        }
        try {
            Route route = new Route(method, pattern, parser.parse(parser.initFullPathPattern(pattern)));
            byMethod.compute(method, (key, table) -> with(table == null ? List.of() : table.routes, route));
        } catch (PatternParseException onlyForAntMatcher) {
            // Only AntPathMatcher accepts this pattern. Its requests are treated as having no route.
        }
    }

    private Table with(List<Route> known, Route route) {
        List<Route> routes = Stream.concat(known.stream(), Stream.of(route))
                .sorted(Comparator.comparing(Route::parsed))
                .toList();
        return new Table(
                routes, new PathIndex(routes.stream().map(Route::parsed).toList(), parser.isCaseSensitive()));
    }
}
