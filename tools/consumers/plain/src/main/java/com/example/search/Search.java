package com.example.search;

import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Resilience;
import java.util.List;
import java.util.Map;

final class Search {
    private final Guard guard;

    Search(Resilience resilience) {
        resilience.define(Kind.CIRCUIT_BREAKER, "search", Map.of("window", 2, "open-for", "10s"));
        resilience.define(Kind.TIMEOUT, "search", Map.of("duration", "200ms"));
        resilience.define(Kind.FEATURE, "search", Map.of("priority", "P2"));
        guard = resilience.guard("search");
    }

    List<String> find(Guard.Task<List<String>, Exception> index) throws Exception {
        return guard.call(index, failure -> List.of(failure.getClass().getSimpleName()));
    }
}
