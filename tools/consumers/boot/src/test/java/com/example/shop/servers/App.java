package com.example.shop.servers;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.stream.Stream;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.util.ClassUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** An application on loopback, on the server that is named as Boot names its factory, such as JettyServlet. */
final class App implements AutoCloseable {
    static final boolean BOOT_4 = SpringBootVersion.getVersion().startsWith("4");

    final ConfigurableApplicationContext context;

    @EnableAutoConfiguration
    @RestController
    static class Api {
        @GetMapping({"/limited", "/open"})
        String ok() {
            return "ok";
        }
    }

    App(String server, String... settings) {
        Class<?> factory = factoryOf(server);
        context = new SpringApplicationBuilder(Api.class)
                .web(server.endsWith("Servlet") ? WebApplicationType.SERVLET : WebApplicationType.REACTIVE)
                .initializers(beans -> ((GenericApplicationContext) beans).registerBean(factory))
                .properties(
                        "spring.config.name=none",
                        "spring.main.banner-mode=off",
                        "server.port=0",
                        "server.address=127.0.0.1",
                        "server.shutdown=immediate",
                        "spring.reactor.netty.shutdown-quiet-period=0s",
                        "spring.cloud.compatibility-verifier.enabled=false",
                        "spring.cloud.gateway.server.webflux.enabled=false",
                        "spring.cloud.gateway.server.webmvc.enabled=false",
                        // It fails when its gateway is turned off.
                        "spring.autoconfigure.exclude=org.springframework.cloud.gateway.server.mvc.filter.FilterAutoConfiguration")
                .properties(Stream.of(settings).filter(each -> !each.isEmpty()).toArray(String[]::new))
                .run();
    }

    private static Class<?> factoryOf(String server) {
        String product = server.replaceAll("Servlet|Reactive", "").toLowerCase();
        String stack = server.substring(product.length()).toLowerCase();
        String folder = !BOOT_4 ? "web.embedded." + product : product.equals("netty") ? "reactor.netty" : product + "." + stack;
        return ClassUtils.resolveClassName("org.springframework.boot." + folder + "." + server + "WebServerFactory", null);
    }

    /** Each request gets a new connection, for the reason that WebContract gives. */
    HttpResponse<String> get(String path, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder(
                        URI.create("http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + path))
                .timeout(Duration.ofSeconds(30));
        return HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .build()
                .sendAsync((headers.length == 0 ? request : request.headers(headers)).build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }

    @Override
    public void close() {
        context.close();
    }
}
