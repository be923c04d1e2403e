package dev.resilience;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.server.SecurityWebFilterChain;

/** A real Tomcat or Netty application on loopback, open to all, with Basic login for "operator" and "secret". */
public final class Server implements AutoCloseable {
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final ConfigurableApplicationContext context;

    public Server(WebApplicationType stack, List<Class<?>> beans, String... properties) {
        context = new SpringApplicationBuilder(stack == WebApplicationType.SERVLET ? OnTomcat.class : OnNetty.class)
                .sources(beans.toArray(Class<?>[]::new))
                .web(stack)
                .properties(
                        "server.port=0",
                        "server.address=127.0.0.1",
                        "server.shutdown=immediate",
                        "spring.main.banner-mode=off",
                        "spring.security.user.name=operator",
                        "spring.security.user.password=secret",
                        "management.endpoints.web.exposure.include=*")
                .properties(properties)
                .run();
    }

    @EnableAutoConfiguration
    static class OnTomcat {
        @Bean
        SecurityFilterChain open(HttpSecurity http) throws Exception {
            return http.csrf(csrf -> csrf.disable()).httpBasic(basic -> {}).build();
        }
    }

    @EnableAutoConfiguration
    static class OnNetty {
        @Bean
        NettyReactiveWebServerFactory netty() {
            return new NettyReactiveWebServerFactory();
        }

        @Bean
        SecurityWebFilterChain open(ServerHttpSecurity http) {
            return http.csrf(csrf -> csrf.disable()).httpBasic(basic -> {}).build();
        }
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    public HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create(
                        "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + path))
                .timeout(Duration.ofSeconds(30));
    }

    public HttpResponse<String> send(HttpRequest.Builder request) {
        return CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }

    public HttpResponse<String> get(String path) {
        return send(request(path));
    }

    /** Posts as the operator. Single quotes in the body stand for double ones. */
    public HttpResponse<String> post(String path, String json) {
        return send(request(path)
                .header("Content-Type", "application/json")
                .header("Authorization", "Basic b3BlcmF0b3I6c2VjcmV0")
                .POST(HttpRequest.BodyPublishers.ofString(json.replace('\'', '"'))));
    }

    @Override
    public void close() {
        context.close();
    }
}
