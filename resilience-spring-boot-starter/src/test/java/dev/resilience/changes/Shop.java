package dev.resilience.changes;

import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.core.Priority;
import dev.resilience.core.internal.Registry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.springframework.context.ApplicationContext;

class Shop {
    static final Intent ANN = new Intent("ann", null, null, false);
    static final Intent ANN_HERE = new Intent("ann", null, null, true);
    static final String RATE = "rate-limits.search.rate";
    static final String LEVEL = "degradation.level";

    @RateLimited(name = "search", rate = "1/h")
    void search() {}

    @Degradable(name = "comments", fallback = Degradable.EMPTY)
    List<String> comments() {
        return List.of("live");
    }

    @Degradable(name = "checkout", priority = Priority.P0)
    @CircuitBreaker(name = "gateway", window = "10", minimumCalls = 10)
    void pay() {}

    static Intent forMinutes(int minutes) {
        return new Intent("ann", null, Duration.ofMinutes(minutes), false);
    }

    static String setting(ApplicationContext context, String key) {
        return setting(context.getBean(Registry.class), key);
    }

    static String setting(Registry registry, String key) {
        Registry.Address address = registry.address(key);
        return address.owner().effective().get(address.setting()).text();
    }

    @SuppressWarnings("unchecked")
    static List<Map<String, Object>> history(Changes changes) {
        return (List<Map<String, Object>>) changes.describe().get("history");
    }
}
