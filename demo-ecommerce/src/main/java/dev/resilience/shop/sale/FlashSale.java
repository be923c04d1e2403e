package dev.resilience.shop.sale;

import dev.resilience.load.Flow;
import dev.resilience.load.Generator;
import dev.resilience.load.Results;
import dev.resilience.load.Schedule;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A crowd at the shop: calm, ten times as many for a while, and calm again. */
final class FlashSale {
    /** The crowd logs in as {@code shopper2} and up, which leaves {@code shopper1} to a person. */
    static final int SHOPPERS = 40;

    static final List<String> PRIORITIES = List.of("P0", "P1", "P2", "P3");

    /** Something that shoppers do, and how many times a second. In a path, {@code *} stands for a product. */
    record Errand(String name, String priority, int calm, int peak, String method, String path) {}

    /** Fills the cart, places the order and pays, all within the one second. */
    static final Errand PURCHASE = new Errand("purchase", "P0", 8, 20, "PUT", "/api/cart/*");

    static final List<Errand> ERRANDS = List.of(
            PURCHASE,
            new Errand("catalog", "P0", 32, 70, "GET", "/api/products/*"),
            new Errand("order-history", "P1", 20, 60, "GET", "/api/orders"),
            new Errand("comments", "P2", 15, 300, "GET", "/api/products/*/comments"),
            new Errand("live-stock", "P2", 15, 300, "GET", "/api/products/*/stock"),
            new Errand("recommendations", "P2", 10, 50, "GET", "/api/recommendations"),
            new Errand("also-like", "P3", 20, 400, "GET", "/api/products/*/also-like"),
            new Errand("recently-viewed", "P3", 15, 150, "GET", "/api/recently-viewed"),
            new Errand("behaviour-tracking", "P3", 15, 150, "POST", "/api/products/*/views"));

    private static final int PRODUCTS = 12;

    private final List<Shopper> shoppers = new ArrayList<>();
    private final Generator generator;

    /** Logs the crowd in. */
    FlashSale(int port) throws IOException {
        generator = new Generator(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 1);
        for (int i = 0; i < SHOPPERS; i++) {
            shoppers.add(new Shopper(port, "shopper" + (i + 2)));
        }
    }

    /** Has the JVM compile the shop, as a day's traffic would. The crowd stays within the shop's capacity. */
    void warmUp() throws IOException {
        Flow sessions = Flow.of(
                "session",
                "",
                Schedule.of(100, 2).then(500, 2).then(1_000, 4),
                (visit, last) -> shopper(visit).request("GET", "/api/session", ""));
        Stream<Flow> errands = ERRANDS.stream()
                .map(errand -> flow(errand, Schedule.of(errand.calm / 4.0, 2).then(errand.calm, 6)));
        generator.run(Stream.concat(errands, Stream.of(sessions)).toList(), (second, soFar) -> {});
    }

    /** The three phases are in seconds. */
    Results run(int before, int surge, int after, Generator.Progress progress) throws IOException {
        List<Flow> flows = ERRANDS.stream()
                .map(errand -> flow(
                        errand,
                        Schedule.of(errand.calm, before)
                                .then(errand.peak, surge)
                                .then(errand.calm, after)))
                .toList();
        return generator.run(flows, progress);
    }

    private Flow flow(Errand errand, Schedule schedule) {
        String body = errand.equals(PURCHASE) ? "{\"quantity\":1}" : "";
        Flow.Step first = (visit, last) -> shopper(visit)
                .request(errand.method, errand.path.replace("*", Integer.toString(1 + visit % PRODUCTS)), body);
        if (!errand.equals(PURCHASE)) {
            return Flow.of(errand.name, errand.priority, schedule, first);
        }
        Flow.Step order = (visit, cart) -> shopper(visit).request("POST", "/api/orders", "");
        Flow.Step pay = (visit, placed) -> shopper(visit)
                .request("POST", "/api/orders/" + placed.replaceFirst(".*\"id\":(\\d+).*", "$1") + "/payment", "");
        return Flow.of(errand.name, errand.priority, schedule, first, order, pay);
    }

    private Shopper shopper(int visit) {
        return shoppers.get(visit % SHOPPERS);
    }
}
