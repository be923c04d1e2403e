package dev.resilience.gateway;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** Starts gateways and back ends on loopback, and sends requests to them. */
final class Servers {
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private Servers() {}

    static ConfigurableApplicationContext start(Class<?> main, String... properties) {
        return new SpringApplicationBuilder(main)
                .properties(
                        "server.port=0",
                        "server.address=127.0.0.1",
                        "server.shutdown=immediate",
                        "spring.main.banner-mode=off")
                .properties(properties)
                .run();
    }

    static ConfigurableApplicationContext backEnd(Class<?> main, String name) {
        return start(
                main,
                "name=" + name,
                "spring.cloud.gateway.server.webflux.enabled=false",
                "spring.cloud.gateway.server.webflux.redis.enabled=false",
                "resilience.http.trusted-peers=127.0.0.1",
                "resilience.http.status.overloaded=503");
    }

    static String url(ConfigurableApplicationContext server) {
        return "http://127.0.0.1:" + server.getEnvironment().getProperty("local.server.port");
    }

    /** Skips a server that failed to start. */
    static void stop(ConfigurableApplicationContext... servers) {
        Stream.of(servers).filter(Objects::nonNull).forEach(ConfigurableApplicationContext::close);
    }

    static HttpRequest.Builder request(String url) {
        return HttpRequest.newBuilder(URI.create(url)).timeout(Duration.ofSeconds(30));
    }

    static HttpResponse<String> send(HttpRequest.Builder request) {
        return CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }

    static HttpResponse<String> get(ConfigurableApplicationContext server, String path, String... headers) {
        HttpRequest.Builder request = request(url(server) + path);
        return send(headers.length == 0 ? request : request.headers(headers));
    }
}
