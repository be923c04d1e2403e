package com.example.orders;

import static org.assertj.core.api.Assertions.assertThat;

import com.alibaba.druid.pool.DruidDataSource;
import com.example.stock.StockApplication;
import com.jayway.jsonpath.JsonPath;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** The whole service over HTTP, beside a running stock service. */
@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT, properties = "server.address=localhost")
@ExtendWith(OutputCaptureExtension.class)
class OrderApplicationTest {
    private static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static ConfigurableApplicationContext stockService;

    @LocalServerPort int port;
    @Autowired DruidDataSource pool;

    @BeforeAll
    static void startStockService() {
        stockService = StockApplication.start();
    }

    @AfterAll
    static void stopStockService() {
        stockService.close();
    }

    @DynamicPropertySource
    static void stockUrl(DynamicPropertyRegistry properties) {
        properties.add("stock.url", () -> "http://localhost:" + stockService.getEnvironment().getProperty("local.server.port"));
    }

    @Test
    void eachUserHasAnAllowanceAndARefusalComesInTheEnvelope(CapturedOutput log) throws Exception {
        String alice = logIn("alice");
        for (int left = 2; left >= 0; left--) {
            Reply placed = place(alice, "teapot");
            assertThat(placed.code()).isEqualTo(200);
            assertThat(placed.header("RateLimit")).contains("r=" + left);
        }
        int logged = log.length();

        Reply refused = place(alice, "teapot");
        refused.assertRefusal(429, "rate-limited");
        assertThat(refused.header("Retry-After")).matches("\\d+");
        assertThat(log.toString().substring(logged)).doesNotContain("ERROR");
        assertThat(get("/orders", alice).<List<?>>read("data")).hasSize(3);
        assertThat(place(logIn("bob"), "teapot").code()).isEqualTo(200);
    }

    @Test
    void aRuleCountsByTheInterceptorsUser() throws Exception {
        String carol = logIn("carol");
        assertThat(get("/reports/idle-days?days=7", carol).code()).isEqualTo(200);
        assertThat(get("/reports/idle-days?days=7", carol).code()).isEqualTo(200);

        get("/reports/idle-days?days=7", carol).assertRefusal(429, "rate-limited");
        assertThat(get("/reports/idle-days?days=7", logIn("dave")).code()).isEqualTo(200);
    }

    @Test
    void aDeniedUserIsRefusedAndAStrangerIsAskedToLogIn() throws Exception {
        get("/orders", logIn("mallory")).assertRefusal(403, "denied");
        assertThat(get("/orders", "no such token").code()).isEqualTo(401);
    }

    @Test
    void aBusinessErrorRollsBackAndLeavesTheBreakerClosed() throws Exception {
        for (int user = 0; user < 6; user++) {
            String token = logIn("latecomer-" + user);
            assertThat(place(token, "sold-out").<String>read("message")).isEqualTo("out of stock");
            assertThat(get("/orders", token).<List<?>>read("data")).isEmpty();
        }
    }

    @Test
    void aFailedDeductionGetsTheFallbackClassAndLeavesNoOrder() throws Exception {
        String erin = logIn("erin");
        assertThat(place(erin, "crashing").<String>read("message")).isEqualTo("stock service unavailable");
        assertThat(get("/orders", erin).<List<?>>read("data")).isEmpty();
    }

    /** The stock service would take 30 s, and a request here waits for 15 s. */
    @Test
    void aSlowStockServiceIsToldTheDeadlineAndThenGetsTheFallbackClass() throws Exception {
        assertThat(place(logIn("heidi"), "teapot").code()).as("a first call, which loads the classes").isEqualTo(200);

        assertThat(get("/products/slow/stock", "").<Integer>read("data")).isZero();
        assertThat(received("slow")).singleElement().satisfies(request ->
                assertThat(Long.parseLong(request.timeout())).isBetween(1L, 1000L));
    }

    @Test
    void errorsInTheEnvelopeOpenTheClientsBreaker() throws Exception {
        for (int call = 0; call < 10; call++) {
            assertThat(get("/products/broken/delivery-days", "").<Integer>read("data")).isEqualTo(7);
        }
        assertThat(received("broken")).hasSize(4);
    }

    @Test
    void aSlowQueryIsCancelledAndItsConnectionReturnsToThePool() throws Exception {
        get("/reports/idle-days?days=100000000000", logIn("frank")).assertRefusal(504, "deadline-exceeded");
        assertThat(pool.getActiveCount()).isZero();
    }

    @Test
    void aLimitHasAFallback() throws Exception {
        assertThat(get("/products/kettle/coupon", "").<String>read("data")).isEqualTo("10% off kettle");
        assertThat(get("/products/kettle/coupon", "").<String>read("message")).isEqualTo("no coupon left for kettle");
    }

    @Test
    void otherExceptionsStillReachTheCatchAllHandler() throws Exception {
        assertThat(place(logIn("grace"), "x".repeat(100)).<String>read("message")).isEqualTo("system error");
    }

    private static List<StockApplication.Received> received(String sku) {
        return stockService.getBean(StockApplication.class).received.stream()
                .filter(request -> request.sku().equals(sku))
                .toList();
    }

    private String logIn(String user) {
        String token = UUID.randomUUID().toString();
        new JdbcTemplate(pool).update("insert into users values (?, ?)", user, token);
        return token;
    }

    private Reply place(String token, String sku) throws Exception {
        return send(request("/orders", token)
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString("{\"sku\":\"" + sku + "\",\"quantity\":1}")));
    }

    private Reply get(String path, String token) throws Exception {
        return send(request(path, token));
    }

    private HttpRequest.Builder request(String path, String token) {
        return HttpRequest.newBuilder(URI.create("http://localhost:" + port + path))
                .header("X-Token", token)
                .timeout(Duration.ofSeconds(15));
    }

    private static Reply send(HttpRequest.Builder request) throws Exception {
        return new Reply(HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString()));
    }

    private record Reply(HttpResponse<String> response) {
        <T> T read(String field) {
            return JsonPath.read(response.body(), "$." + field);
        }

        int code() {
            return this.<Integer>read("code");
        }

        String header(String name) {
            return response.headers().firstValue(name).orElse("");
        }

        void assertRefusal(int status, String reason) {
            assertThat(response.statusCode()).as(response.body()).isEqualTo(status);
            assertThat(code()).isEqualTo(status);
            assertThat(this.<String>read("message")).isEqualTo(reason);
        }
    }
}
