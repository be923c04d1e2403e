package com.example.shop.webflux;

import com.example.shop.Recommendations;
import dev.resilience.annotation.RateLimited;
import dev.resilience.core.BulkheadFullException;
import dev.resilience.core.CircuitOpenException;
import dev.resilience.web.RefusalWriter;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

@RestController
public class ShopController {
    private final Recommendations recommendations;

    public ShopController(Recommendations recommendations) {
        this.recommendations = recommendations;
    }

    @GetMapping({"/recommendations", "/ruled"})
    public List<String> recommend() {
        return recommendations.recommend(7);
    }

    @GetMapping("/coupon")
    @RateLimited("1/h")
    public Mono<String> coupon() {
        return Mono.just("coupon");
    }

    @GetMapping("/slow")
    public Mono<String> slow() {
        return Mono.never();
    }

    @GetMapping("/busy")
    public String busy() {
        throw new CompletionException(new BulkheadFullException("busy"));
    }

    @GetMapping("/closed")
    public String closed() {
        throw new CircuitOpenException("closed", 5_000_000_000L);
    }

    @ExceptionHandler
    public Result any(Exception error) {
        return new Result(500, "swallowed");
    }

    @ExceptionHandler
    public Result open(CircuitOpenException error) {
        return new Result(1, "closed today");
    }

    @Bean
    static RefusalWriter refusals() {
        return refusal -> "busy".equals(refusal.guard()) ? new Result(refusal.status(), refusal.reason()) : null;
    }

    public record Result(int code, String msg) {}
}
