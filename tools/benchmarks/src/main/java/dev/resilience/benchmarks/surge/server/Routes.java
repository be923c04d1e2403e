package dev.resilience.benchmarks.surge.server;

import static dev.resilience.core.Priority.P0;
import static dev.resilience.core.Priority.P1;
import static dev.resilience.core.Priority.P2;
import static dev.resilience.core.Priority.P3;

import dev.resilience.annotation.Degradable;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;

/** The priorities here are all that the starter is told. */
@RestController
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
class Routes {
    private final Backend backend;
    private final Parts parts;

    Routes(Backend backend, Parts parts) {
        this.backend = backend;
        this.parts = parts;
    }

    @GetMapping("/p0")
    @Degradable(priority = P0)
    public String p0() {
        return backend.work();
    }

    @GetMapping("/p1")
    @Degradable(priority = P1)
    public String p1() {
        return backend.work();
    }

    @GetMapping("/p2")
    @Degradable(priority = P2)
    public String p2() {
        return backend.work();
    }

    @GetMapping("/p3")
    @Degradable(priority = P3)
    public String p3() {
        return backend.work();
    }

    @GetMapping("/ping")
    public String ping() {
        return "done";
    }

    @GetMapping("/unmarked")
    public String unmarked() {
        return backend.work();
    }

    @GetMapping("/no-database/p2")
    @Degradable(priority = P2)
    public String p2WithoutDatabase() {
        return Backend.pause(5);
    }

    @GetMapping("/no-database/p3")
    @Degradable(priority = P3)
    public String p3WithoutDatabase() {
        return Backend.pause(5);
    }

    @GetMapping("/report")
    @Degradable(priority = P2)
    public String report() {
        return backend.report();
    }

    @GetMapping("/hot-item")
    @Degradable(priority = P0)
    public String hotItem() throws SQLException {
        return backend.sellHotItem();
    }

    @GetMapping("/cart")
    @Degradable(priority = P0)
    public String cart() {
        return backend.work();
    }

    @GetMapping("/address")
    @Degradable(priority = P0)
    public String address() {
        return backend.work();
    }

    @GetMapping("/order")
    @Degradable(priority = P0)
    public String order() {
        return backend.work();
    }

    @GetMapping("/payment")
    @Degradable(priority = P0)
    public String payment() {
        return backend.work();
    }

    @GetMapping("/page")
    @Degradable(priority = P0)
    public String page() {
        return backend.work() + parts.helpful() + parts.extra();
    }

    @GetMapping("/partner")
    @Degradable(priority = P2, fallback = "nothing")
    public String partner() {
        return backend.partner();
    }

    String nothing() {
        return "";
    }

    @GetMapping("/1ms")
    @Degradable(priority = P3)
    public String quick() {
        return Backend.pause(1);
    }

    @GetMapping("/200ms")
    @Degradable(priority = P2)
    public String slow() {
        return Backend.pause(200);
    }

    @GetMapping("/2s")
    @Degradable(priority = P3)
    public String slowest() {
        return Backend.pause(2_000);
    }

    @GetMapping("/poll")
    @Degradable(priority = P1)
    public CompletableFuture<String> poll() {
        return new CompletableFuture<String>().completeOnTimeout("done", 5, TimeUnit.SECONDS);
    }

    @GetMapping(path = "/stream", produces = "text/event-stream")
    @Degradable(priority = P2)
    public Flux<Long> stream() {
        return Flux.interval(Duration.ofSeconds(1)).take(5);
    }

    static class Parts {
        private final Backend backend;

        Parts(Backend backend) {
            this.backend = backend;
        }

        @Degradable(priority = P2, fallback = "nothing")
        public String helpful() {
            return backend.work();
        }

        @Degradable(priority = P3, fallback = "nothing")
        public String extra() {
            return backend.work();
        }

        String nothing() {
            return "";
        }
    }
}
