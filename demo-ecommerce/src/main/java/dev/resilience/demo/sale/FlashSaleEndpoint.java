package dev.resilience.demo.sale;

import dev.resilience.load.Outcome;
import dev.resilience.load.Results;
import dev.resilience.load.Slice;
import dev.resilience.shop.ShopSettings;
import jakarta.annotation.PreDestroy;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;

/** Lets the operator hold a flash sale in the running shop: {@code POST /actuator/flashsale {"seconds":20}}. */
@Component
@Endpoint(id = "flashsale")
class FlashSaleEndpoint {
    /** The seconds of calm traffic before the surge, in which the starter learns the usual latencies. */
    private static final int BEFORE = 6;

    private static final int CROWD = FlashSale.SHOPPERS + FlashSale.HOT_BUYERS;

    /** The counts are of the surge so far, by priority and outcome. They leave out the hot product. */
    record Status(
            boolean running,
            String phase,
            Map<String, Map<Outcome, Integer>> counts,
            Map<String, FlashSale.Purchases> purchases,
            String warning) {}

    private final ExecutorService crowd = Executors.newSingleThreadExecutor();
    private final Environment environment;
    private final ShopSettings settings;
    private volatile Status status = new Status(false, "none", Map.of(), Map.of(), "");

    /** A sale is meant to overload the slow database, and not a JVM that has compiled nothing yet. */
    private boolean cold;

    FlashSaleEndpoint(Environment environment, ShopSettings settings) {
        this.environment = environment;
        this.settings = settings;
        this.cold = settings.slowDatabase();
    }

    @ReadOperation
    public Status status() {
        return status;
    }

    @WriteOperation
    public synchronized WebEndpointResponse<Object> start(@Nullable String seconds) {
        if (seconds == null || !seconds.matches("[1-9]|[1-5]\\d|60")) {
            return refuse(400, "Give \"seconds\", from 1 to 60.");
        }
        if (status.running) {
            return refuse(409, "A sale is already running.");
        }
        if (settings.shoppers() <= CROWD) {
            return refuse(409, "A sale needs shop.shoppers to be over " + CROWD + ".");
        }
        String warning = settings.slowDatabase()
                ? ""
                : "Without shop.slow-database=true, the shop may have enough capacity for the whole crowd.";
        Status started = new Status(true, "logging in", Map.of(), Map.of(), warning);
        status = started;
        crowd.execute(() -> hold(Integer.parseInt(seconds), warning));
        return new WebEndpointResponse<>(started, 202);
    }

    private void hold(int seconds, String warning) {
        try {
            var sale = new FlashSale(environment.getRequiredProperty("local.server.port", Integer.class), true);
            if (cold) {
                sale.warmUp();
                cold = false;
            }
            Results results = sale.run(BEFORE, seconds, 0, (second, soFar) -> {
                status = new Status(
                        true, second < BEFORE ? "calm" : "surge", counts(soFar), sale.purchases(soFar), warning);
            });
            status = new Status(
                    false,
                    "over",
                    counts(results),
                    sale.purchases(results),
                    results.shortfall().orElse(warning));
        } catch (IOException | RuntimeException e) {
            status = new Status(false, "failed", Map.of(), Map.of(), e.toString());
        }
    }

    private static Map<String, Map<Outcome, Integer>> counts(Results results) {
        Slice surge = results.between(BEFORE, Double.POSITIVE_INFINITY);
        Map<String, Map<Outcome, Integer>> counts = new TreeMap<>();
        FlashSale.PRIORITIES.forEach(
                priority -> counts.put(priority, surge.of(priority).counts()));
        return counts;
    }

    private static WebEndpointResponse<Object> refuse(int status, String why) {
        return new WebEndpointResponse<>(Map.of("error", why), status);
    }

    @PreDestroy
    void stop() {
        crowd.shutdownNow();
    }
}
