package dev.resilience.shop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.CookieManager;
import java.net.HttpCookie;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Someone who uses the shop over HTTP, with their own cookies. */
final class Visitor {
    record Reply(int status, String body, String degraded) {
        JsonNode json() {
            return JsonMapper.shared().readTree(body);
        }

        String text(String field) {
            return json().path(field).asString();
        }
    }

    private final CookieManager cookies = new CookieManager();
    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .cookieHandler(cookies)
            .build();
    private final int port;

    Visitor(int port) {
        this.port = port;
    }

    Reply logIn(String name, String password) {
        get("/api/session");
        String form = "username=" + URLEncoder.encode(name, UTF_8) + "&password=" + password;
        return send(
                "POST",
                "/api/login",
                form,
                "Content-Type",
                "application/x-www-form-urlencoded",
                "X-XSRF-TOKEN",
                csrfToken());
    }

    Reply get(String path) {
        return send("GET", path, "", "Accept", "application/json");
    }

    Reply post(String path, String json) {
        return send("POST", path, json, "Content-Type", "application/json", "X-XSRF-TOKEN", csrfToken());
    }

    Reply putInCart(long productId, Number quantity) {
        return send(
                "PUT",
                "/api/cart/" + productId,
                "{\"quantity\":" + quantity + "}",
                "Content-Type",
                "application/json",
                "X-XSRF-TOKEN",
                csrfToken());
    }

    Reply reduceInCart(long productId, int keep) {
        return send("DELETE", "/api/cart/" + productId + "?keep=" + keep, "", "X-XSRF-TOKEN", csrfToken());
    }

    /** Orders one house blend, at 1200 cents, and returns the order's id. */
    long order() {
        Reply cart = putInCart(5, 1);
        assertThat(cart.status()).isEqualTo(200);
        Reply placed = post("/api/orders", cart.body());
        assertThat(placed.status()).as(placed.body()).isEqualTo(201);
        return placed.json().path("id").asLong();
    }

    /** Orders whatever the cart holds now. */
    Reply placeOrder() {
        return post("/api/orders", get("/api/cart").body());
    }

    Reply pay(long orderId) {
        return post("/api/orders/" + orderId + "/payment", "");
    }

    Reply postWithBasic(String credentials, String path, String json) {
        return send("POST", path, json, "Content-Type", "application/json", "Authorization", basic(credentials));
    }

    Reply getAsOperator(String path) {
        return send("GET", path, "", "Authorization", basic("operator:operator"));
    }

    private static String basic(String credentials) {
        return "Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8));
    }

    Reply send(String method, String path, String body, String... headers) {
        var request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .headers(headers)
                .timeout(Duration.ofSeconds(30))
                .build();
        var response =
                http.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
        return new Reply(
                response.statusCode(),
                response.body(),
                response.headers().firstValue("Degraded").orElse(""));
    }

    String csrfToken() {
        return cookies.getCookieStore().getCookies().stream()
                .filter(cookie -> cookie.getName().equals("XSRF-TOKEN"))
                .map(HttpCookie::getValue)
                .findAny()
                .orElse("none");
    }
}
