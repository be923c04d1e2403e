package dev.resilience.demo.sale;

import dev.resilience.load.Request;
import java.io.IOException;
import java.net.CookieManager;
import java.net.HttpCookie;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.stream.Collectors;

/** A session at the shop on a loopback port. */
final class Shopper {
    private final CookieManager cookieJar = new CookieManager();
    private final URI shop;
    private final String[] headers;

    Shopper(int port, String name) throws IOException {
        shop = URI.create("http://127.0.0.1:" + port);
        exchange("/api/session", "");
        exchange("/api/login", "username=" + name + "&password=demo");
        exchange("/api/session", "");
        headers = new String[] {"Cookie: " + cookies(), "X-XSRF-TOKEN: " + token(), "Content-Type: application/json"};
    }

    Request request(String method, String path, String json) {
        return new Request(method, path, json, headers);
    }

    private void exchange(String path, String form) throws IOException {
        var http = (HttpURLConnection) shop.resolve(path).toURL().openConnection(Proxy.NO_PROXY);
        http.setReadTimeout(30_000);
        http.setRequestProperty("Cookie", cookies());
        if (!form.isEmpty()) {
            http.setRequestProperty("X-XSRF-TOKEN", token());
            http.setDoOutput(true);
            http.getOutputStream().write(form.getBytes(StandardCharsets.UTF_8));
        }
        http.getInputStream().close(); // Throws if the status is an error.
        cookieJar.put(shop, http.getHeaderFields());
    }

    private String cookies() {
        return cookieJar.getCookieStore().getCookies().stream()
                .map(cookie -> cookie.getName() + "=" + cookie.getValue())
                .collect(Collectors.joining("; "));
    }

    private String token() {
        return cookieJar.getCookieStore().getCookies().stream()
                .filter(cookie -> cookie.getName().equals("XSRF-TOKEN"))
                .map(HttpCookie::getValue)
                .findFirst()
                .orElse("");
    }
}
