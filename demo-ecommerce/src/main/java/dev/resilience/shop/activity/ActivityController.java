package dev.resilience.shop.activity;

import dev.resilience.shop.catalog.Product;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class ActivityController {
    private final Activity activity;

    ActivityController(Activity activity) {
        this.activity = activity;
    }

    @PostMapping("/api/products/{id}/views")
    Map<String, Boolean> recordView(Principal shopper, @PathVariable long id) {
        return Map.of("recorded", activity.recordView(shopper.getName(), id));
    }

    @GetMapping("/api/recently-viewed")
    List<Product> recentlyViewed(Principal shopper) {
        return activity.recentlyViewed(shopper.getName());
    }
}
