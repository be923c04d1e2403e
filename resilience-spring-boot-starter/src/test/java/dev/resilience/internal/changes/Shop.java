package dev.resilience.internal.changes;

import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.changes.ChangeStore;
import dev.resilience.core.Priority;
import dev.resilience.core.spi.Engine;
import dev.resilience.internal.methods.RuleUsages;
import dev.resilience.internal.settings.SettingsTree;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.springframework.context.ApplicationContext;
import org.springframework.mock.env.MockEnvironment;

class Shop {
    static final ChangeRequest ANN = new ChangeRequest("ann", null, null, false);
    static final ChangeRequest ANN_HERE = new ChangeRequest("ann", null, null, true);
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

    static ChangeRequest forMinutes(int minutes) {
        return new ChangeRequest("ann", null, Duration.ofMinutes(minutes), false);
    }

    static String setting(ApplicationContext context, String key) {
        return setting(context.getBean(Engine.class), key);
    }

    static String setting(Engine engine, String key) {
        Engine.Address address = engine.address(key);
        return address.owner().effective().get(address.setting()).text();
    }

    @SuppressWarnings("unchecked")
    static List<Map<String, Object>> history(ChangeService changes) {
        return (List<Map<String, Object>>) changes.describe().get("history");
    }

    /** The service for an engine that has no configuration and no HTTP rules. */
    static ChangeService changeService(Engine engine, ChangeStore store) {
        SettingsTree none = new SettingsTree(new MockEnvironment());
        return new ChangeService(
                new RuleCatalog(engine, new RuleUsages(engine), null, none), store, List.of(), version -> {});
    }
}
