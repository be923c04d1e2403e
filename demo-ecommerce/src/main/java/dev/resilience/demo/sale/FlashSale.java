package dev.resilience.demo.sale;

import dev.resilience.load.Flow;
import dev.resilience.load.Generator;
import dev.resilience.load.Outcome;
import dev.resilience.load.Results;
import dev.resilience.load.Schedule;
import dev.resilience.load.Slice;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;

/** A crowd at the shop: calm, ten times as many for a while, and calm again. */
final class FlashSale {
    /** The crowd logs in as {@code shopper2} and up, which leaves {@code shopper1} to a person. */
    static final int SHOPPERS = 40;

    /** The shoppers who want only the hot product log in with the next numbers. */
    static final int HOT_BUYERS = 20;

    static final List<String> PRIORITIES = List.of("P0", "P1", "P2", "P3");

    /** Something that shoppers do, and how many times a second. In a path, {@code *} stands for a product. */
    record Action(String name, String priority, int calm, int peak, String method, String path) {}

    /** A purchase has begun once its product is in the cart, and is finished once it is paid or pending. */
    record Purchases(int tried, int begun, int finished) {}

    /** Fills the cart, places the order and pays, all within one second. */
    static final Action PURCHASE = new Action("purchase", "P0", 8, 20, "PUT", "/api/cart/*");

    static final List<Action> ACTIONS = List.of(
            PURCHASE,
            new Action("catalog", "P0", 32, 70, "GET", "/api/products/*"),
            new Action("order-history", "P1", 20, 60, "GET", "/api/orders"),
            new Action("comments", "P2", 15, 300, "GET", "/api/products/*/comments"),
            new Action("live-stock", "P2", 15, 300, "GET", "/api/products/*/stock"),
            new Action("recommendations", "P2", 10, 50, "GET", "/api/recommendations"),
            new Action("also-like", "P3", 20, 400, "GET", "/api/products/*/also-like"),
            new Action("recently-viewed", "P3", 15, 150, "GET", "/api/recently-viewed"),
            new Action("behaviour-tracking", "P3", 15, 150, "POST", "/api/products/*/views"));

    private static final int PRODUCTS = 12;
    private static final int HOT_PRODUCT = 9;
    private static final String HOT = "hot";
    private static final int HOT_PEAK = 200;

    private final List<Shopper> shoppers = new ArrayList<>();
    private final List<Shopper> hotBuyers = new ArrayList<>();
    private final Map<String, Integer> begun = new HashMap<>();
    private final Generator generator;

    /** Logs the crowd in. With {@code hotProduct}, the surge also brings ten times the purchases, all of one product. */
    FlashSale(int port, boolean hotProduct) throws IOException {
        generator = new Generator(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 1);
        for (int i = 0; i < SHOPPERS; i++) {
            shoppers.add(new Shopper(port, "shopper" + (i + 2)));
        }
        for (int i = 0; hotProduct && i < HOT_BUYERS; i++) {
            hotBuyers.add(new Shopper(port, "shopper" + (i + 2 + SHOPPERS)));
        }
    }

    /** Lets the JIT compiler warm up, as a day's traffic would. The crowd stays within the shop's capacity. */
    void warmUp() throws IOException {
        Flow sessions = Flow.of(
                "session",
                "",
                Schedule.of(100, 2).then(500, 2).then(1_000, 4),
                (visit, last) -> shopper(visit).request("GET", "/api/session", ""));
        Stream<Flow> actions = ACTIONS.stream()
                .map(action -> flow(action, Schedule.of(action.calm / 4.0, 2).then(action.calm, 6)));
        generator.run(Stream.concat(actions, Stream.of(sessions)).toList(), (second, soFar) -> {});
    }

    /** The three phases are in seconds. */
    Results run(int before, int surge, int after, Generator.Progress progress) throws IOException {
        List<Flow> flows = new ArrayList<>();
        for (Action action : ACTIONS) {
            flows.add(flow(
                    action,
                    Schedule.of(action.calm, before).then(action.peak, surge).then(action.calm, after)));
        }
        if (!hotBuyers.isEmpty()) {
            Schedule rush = Schedule.of(0, before).then(HOT_PEAK, surge);
            flows.add(purchase(HOT, HOT, rush, visit -> hotBuyers.get(visit % HOT_BUYERS), visit -> HOT_PRODUCT));
        }
        begun.clear();
        return generator.run(flows, progress);
    }

    /** How the purchases of the hot product went, and those of all others. Call it on the thread that runs the sale. */
    Map<String, Purchases> purchases(Results results) {
        return Map.of(HOT, purchases(results, HOT), "others", purchases(results, PURCHASE.name));
    }

    private Purchases purchases(Results results, String flow) {
        Slice visits = results.all().of(flow);
        int admitted = begun.getOrDefault(flow, 0); // This includes the visits under way, and the slice does not.
        return new Purchases(Math.max(visits.count(), admitted), admitted, visits.count(Outcome.SERVED));
    }

    private Flow flow(Action action, Schedule schedule) {
        if (action.equals(PURCHASE)) {
            // Each product in turn, starting after the hot one and stopping short of it.
            return purchase(
                    action.name,
                    action.priority,
                    schedule,
                    this::shopper,
                    visit -> 1 + (HOT_PRODUCT + visit % (PRODUCTS - 1)) % PRODUCTS);
        }
        return Flow.of(
                action.name,
                action.priority,
                schedule,
                (visit, last) -> shopper(visit)
                        .request(action.method, action.path.replace("*", Integer.toString(1 + visit % PRODUCTS)), ""));
    }

    private Flow purchase(
            String name, String group, Schedule schedule, IntFunction<Shopper> buyer, IntUnaryOperator product) {
        Flow.Step fill = (visit, last) -> buyer.apply(visit)
                .request(
                        PURCHASE.method,
                        PURCHASE.path.replace("*", Integer.toString(product.applyAsInt(visit))),
                        "{\"quantity\":1}");
        Flow.Step order = (visit, cart) -> {
            begun.merge(name, 1, Integer::sum);
            return buyer.apply(visit).request("POST", "/api/orders", cart);
        };
        Flow.Step pay = (visit, placed) -> buyer.apply(visit)
                .request("POST", "/api/orders/" + placed.replaceFirst(".*\"id\":(\\d+).*", "$1") + "/payment", "");
        return Flow.of(name, group, schedule, fill, order, pay);
    }

    private Shopper shopper(int visit) {
        return shoppers.get(visit % SHOPPERS);
    }
}
