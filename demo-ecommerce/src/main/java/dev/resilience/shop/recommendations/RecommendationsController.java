package dev.resilience.shop.recommendations;

import dev.resilience.shop.catalog.Product;
import java.security.Principal;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

@RestController
class RecommendationsController {
    private final Recommendations recommendations;
    private final AlsoLike alsoLike;

    RecommendationsController(Recommendations recommendations, AlsoLike alsoLike) {
        this.recommendations = recommendations;
        this.alsoLike = alsoLike;
    }

    @GetMapping("/api/recommendations")
    Recommendations.Shelf recommendations(@Nullable Principal shopper) {
        return recommendations.forShopper(shopper == null ? "guest" : shopper.getName());
    }

    @GetMapping("/api/products/{id}/also-like")
    List<Product> alsoLike(@PathVariable long id) {
        return alsoLike.similarTo(id);
    }
}
