package com.example.cloud;

import dev.resilience.core.Deadline;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The application that is called. It has the starter too, and runs until the tests end. */
@EnableAutoConfiguration
@RestController
class Peer {
    private static final Map<String, Integer> HITS = new ConcurrentHashMap<>();

    static final String PORT = portOf(start(Peer.class, "resilience.http.trusted-peers=127.0.0.1"));
    static final String URL = "http://127.0.0.1:" + PORT;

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

    static String portOf(ConfigurableApplicationContext app) {
        return app.getEnvironment().getProperty("local.server.port");
    }

    /** The requests for this behaviour since it was last asked. */
    static int takeHits(String behaviour) {
        Integer hits = HITS.remove(behaviour);
        return hits == null ? 0 : hits;
    }

    @RequestMapping("/do/{behaviour}")
    ResponseEntity<String> act(
            @PathVariable String behaviour,
            @RequestBody(required = false) String body,
            HttpServletRequest request,
            HttpServletResponse response)
            throws IOException {
        HITS.merge(behaviour, 1, Integer::sum);
        return switch (behaviour) {
            case "echo" -> ResponseEntity.ok(request.getMethod() + " " + body);
            case "headers" -> ResponseEntity.ok(
                    request.getHeader("Resilience-Priority") + " " + Deadline.current().isPresent());
            case "to-listed" -> redirect(URL + "/do/headers");
            case "to-unlisted" -> redirect("http://localhost:" + PORT + "/do/headers");
            case "to-echo" -> redirect("/do/echo");
            case "shed" -> ResponseEntity.status(429)
                    .header("Resilience-Shed", "P3")
                    .header("Retry-After", "1")
                    .body("shed");
            case "busy" -> ResponseEntity.status(500).header("Retry-After", "1").body("busy");
            case "ran-out" -> ResponseEntity.status(504)
                    .header("Resilience-Ran-Out-Ms", request.getHeader("Resilience-Timeout-Ms"))
                    .build();
            case "missing" -> ResponseEntity.status(404).body("missing");
            case "slow" -> {
                hang();
                yield ResponseEntity.ok("late");
            }
            case "stall" -> {
                response.setContentType("text/plain");
                response.getOutputStream().write('a');
                response.flushBuffer();
                hang();
                yield null;
            }
            default -> ResponseEntity.status(500).body("broken");
        };
    }

    private static ResponseEntity<String> redirect(String location) {
        return ResponseEntity.status(307).header("Location", location).build();
    }

    /** Ignores the caller's deadline, as a service without the starter would. */
    private static void hang() {
        CompletableFuture.runAsync(() -> {}, CompletableFuture.delayedExecutor(5, TimeUnit.SECONDS))
                .join();
    }
}
