package dev.resilience.benchmarks.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.core.Priority;
import dev.resilience.internal.http.HttpRuleEngine;
import dev.resilience.web.CallerResolver;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.Order;
import org.springframework.http.ResponseEntity;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Mono;

/**
 * Runs one application several times in this JVM, each with its own settings and loopback port. So they share the
 * compiled code of the server and of Spring, which differs between two JVMs by as much as rules cost.
 */
final class Servers implements AutoCloseable {
    static final String SERVED = "/api/shop/orders/42";

    /** A bare filter answers this with 429 alone. */
    static final String BARE_STATUS = "/bare/status";

    /** A bare filter answers this with the status, headers and body of a rule's refusal. */
    static final String BARE_REPLY = "/bare/reply";

    private static final byte[] BODY = ("{\"title\":\"Too Many Requests\",\"status\":429,\"detail\":\"Rate limit"
                    + " \\\"l5\\\" is used up\",\"reason\":\"rate-limited\",\"guard\":\"l5\"}")
            .getBytes(UTF_8);
    private static final Map<String, String> HEADERS = Map.of(
            "Content-Type", "application/problem+json",
            "Cache-Control", "no-store",
            "Retry-After", "3600",
            "RateLimit-Policy", "\"l5\";q=1;w=3600",
            "RateLimit", "\"l5\";r=0;t=3600");

    private static final Map<String, String> FIELDS =
            Map.of("RateLimit-Policy", "\"l0\";q=1000000;w=1", "RateLimit", "\"l0\";r=999999;t=1");

    private final boolean reactive;
    private final List<ConfigurableApplicationContext> started = new ArrayList<>();

    Servers(boolean reactive) {
        this.reactive = reactive;
    }

    /** The settings are relative to {@code resilience}, but for those that begin with two dashes. Returns the port. */
    int start(List<String> settings) {
        List<String> arguments = new ArrayList<>(List.of(
                "--server.address=127.0.0.1",
                "--server.port=0",
                "--server.shutdown=immediate",
                "--server.tomcat.max-keep-alive-requests=-1",
                "--spring.main.web-application-type=" + (reactive ? "reactive" : "servlet"),
                "--spring.main.banner-mode=off",
                "--logging.level.root=error"));
        settings.forEach(setting -> arguments.add(setting.startsWith("--") ? setting : "--resilience." + setting));
        ConfigurableApplicationContext context = SpringApplication.run(App.class, arguments.toArray(String[]::new));
        started.add(context);
        return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }

    @Override
    public void close() {
        started.forEach(ConfigurableApplicationContext::close);
    }

    /** Like our refusals, it has no stack trace. */
    static final class Refusal extends RuntimeException {
        Refusal() {
            super(null, null, false, false);
        }
    }

    @EnableAutoConfiguration
    @Import({Mvc.class, WebFlux.class, Limited.class, LimitedMono.class, Hanging.class})
    @RestController
    static class App {
        /** Limits per user need a way to know users. These callers are all anonymous. */
        @Bean
        @ConditionalOnProperty("resolver")
        CallerResolver callers() {
            return (request, principal) -> null;
        }

        @GetMapping({"/api/shop/orders/{id}", "/tenants", "/spent"})
        String empty() {
            return "";
        }

        @GetMapping("/throws")
        String refuse() {
            throw new Refusal();
        }

        @ExceptionHandler
        ResponseEntity<Void> answer(Refusal refusal) {
            return ResponseEntity.status(429).build();
        }
    }

    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static class Mvc {
        /** It has the place of our own filter, inside Boot's filter for meters. */
        @Bean
        FilterRegistrationBean<Filter> bareFilter() {
            FilterRegistrationBean<Filter> filter = new FilterRegistrationBean<>((request, reply, chain) -> {
                HttpServletResponse response = (HttpServletResponse) reply;
                response.setStatus(429);
                if (((HttpServletRequest) request).getRequestURI().equals(BARE_REPLY)) {
                    HEADERS.forEach(response::setHeader);
                    response.setContentLength(BODY.length);
                    response.getOutputStream().write(BODY);
                }
            });
            filter.addUrlPatterns(BARE_STATUS, BARE_REPLY);
            filter.setOrder(HttpRuleEngine.FIRST_FILTER_ORDER);
            return filter;
        }

        /** What any limiter costs that states its quota, before it has counted anything. */
        @Bean
        @ConditionalOnProperty("fields")
        Filter fieldsFilter() {
            return (request, response, chain) -> {
                FIELDS.forEach(((HttpServletResponse) response)::setHeader);
                chain.doFilter(request, response);
            };
        }
    }

    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class WebFlux {
        /** Boot would prefer Tomcat, which is on the class path too. */
        @Bean
        NettyReactiveWebServerFactory netty() {
            return new NettyReactiveWebServerFactory();
        }

        @Bean
        @Order(HttpRuleEngine.FIRST_FILTER_ORDER)
        WebFilter bareFilter() {
            return (exchange, chain) -> {
                String path = exchange.getRequest().getPath().value();
                if (!path.equals(BARE_STATUS) && !path.equals(BARE_REPLY)) {
                    return chain.filter(exchange);
                }
                ServerHttpResponse response = exchange.getResponse();
                response.setRawStatusCode(429);
                if (path.equals(BARE_STATUS)) {
                    return response.setComplete();
                }
                HEADERS.forEach(response.getHeaders()::set);
                response.getHeaders().setContentLength(BODY.length);
                return response.writeWith(Mono.just(response.bufferFactory().wrap(BODY)));
            };
        }
    }

    @RestController
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnProperty("limited")
    static class LimitedMono {
        @GetMapping("/annotated")
        @RateLimited(name = "annotated", rate = "1/h")
        public Mono<String> limited() {
            return Mono.just("");
        }
    }

    @RestController
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnProperty("limited")
    static class Limited {
        @GetMapping("/annotated")
        @RateLimited(name = "annotated", rate = "1/h")
        public String limited() {
            return "";
        }
    }

    /** Handlers that keep their threads, as they would behind a dependency that has stopped answering. */
    @RestController
    @ConditionalOnProperty("hanging")
    static class Hanging {
        static final Semaphore ENTERED = new Semaphore(0);
        static final Semaphore RELEASED = new Semaphore(0);

        @GetMapping("/hanging/rule")
        public String hang() {
            ENTERED.release();
            RELEASED.acquireUninterruptibly();
            return "";
        }

        @GetMapping("/hanging/feature")
        @Degradable(name = "hanging", priority = Priority.P2)
        public String feature() {
            return hang();
        }
    }
}
