package dev.resilience.demo.status;

import dev.resilience.shop.catalog.LiveStock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.InvocationContext;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.web.WebEndpointsSupplier;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Tells the page what is switched off, so that it can say so before a click fails. It needs no database. */
@RestController
class StatusController {
    record Status(List<String> off, List<String> readOnly, boolean shedding, List<Long> soldOut) {}

    /** Every open page polls, and the actuator's report is large, so all pages share one status for this long. */
    private static final Duration MAX_AGE = Duration.ofMillis(250);

    private final WebEndpointsSupplier actuator;
    private final LiveStock stock;
    private @Nullable Status latest;
    private long readAtNanos;

    StatusController(WebEndpointsSupplier actuator, LiveStock stock) {
        this.actuator = actuator;
        this.stock = stock;
    }

    @GetMapping("/api/status")
    synchronized Status status() {
        if (latest == null || System.nanoTime() - readAtNanos > MAX_AGE.toNanos()) {
            latest = read();
            readAtNanos = System.nanoTime();
        }
        return latest;
    }

    private Status read() {
        JsonNode now = degradation();
        boolean shedding = !now.at("/overload/shedding").asString("none").equals("none");
        return new Status(features(now, "off"), features(now, "read-only"), shedding, stock.soldOut());
    }

    private static List<String> features(JsonNode degradation, String state) {
        return degradation
                .path("features")
                .propertyStream()
                .filter(feature -> feature.getValue().path("state").asString().equals(state))
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }

    /** The reply of {@code GET /actuator/degradation}, most of which is for the operator alone. */
    private JsonNode degradation() {
        Object reply = actuator.getEndpoints().stream()
                .flatMap(endpoint -> endpoint.getOperations().stream())
                .filter(operation -> operation.getType() == OperationType.READ
                        && operation.getRequestPredicate().getPath().equals("degradation"))
                .findAny()
                .map(read -> read.invoke(new InvocationContext(SecurityContext.NONE, Map.of())))
                .orElse(Map.of()); // With resilience.enabled=false there is no such endpoint, and nothing is off.
        return JsonMapper.shared().valueToTree(reply);
    }
}
