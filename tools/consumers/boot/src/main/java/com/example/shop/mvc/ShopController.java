package com.example.shop.mvc;

import dev.resilience.annotation.RateLimited;
import com.example.shop.Recommendations;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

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
    public String coupon() {
        return "coupon";
    }

    @GetMapping("/slow")
    public String slow() throws InterruptedException {
        Thread.sleep(60_000);
        return "late";
    }

    @GetMapping("/thread")
    public String thread() {
        return Thread.currentThread().toString();
    }
}
