package dev.resilience.shop.storefront;

import static dev.resilience.core.Priority.P0;

import dev.resilience.annotation.Degradable;
import dev.resilience.shop.catalog.Catalog;
import dev.resilience.shop.catalog.LiveStock;
import dev.resilience.shop.catalog.Product;
import dev.resilience.shop.comments.Comments;
import dev.resilience.shop.recommendations.AlsoLike;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** A P0 page with P2 and P3 parts. It has no error handling: a part that falls back is named in the Degraded header. */
@RestController
class ProductPageController {
    record Page(Product product, String stock, boolean soldOut, Comments.Listing comments, List<Product> alsoLike) {}

    private final Catalog catalog;
    private final LiveStock stock;
    private final Comments comments;
    private final AlsoLike alsoLike;

    ProductPageController(Catalog catalog, LiveStock stock, Comments comments, AlsoLike alsoLike) {
        this.catalog = catalog;
        this.stock = stock;
        this.comments = comments;
        this.alsoLike = alsoLike;
    }

    @GetMapping("/api/products/{id}/page")
    @Degradable(name = "catalog", priority = P0)
    public Page page(@PathVariable long id) {
        Product product = catalog.find(id);
        LiveStock.Level level = stock.of(id);
        return new Page(product, level.stock(), level.soldOut(), comments.latest(id), alsoLike.similarTo(id));
    }
}
