package com.example.shop.webflux;

import dev.resilience.annotation.RateLimited;
import com.example.shop.Recommendations;
import java.util.List;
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
}
