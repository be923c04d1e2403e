package dev.resilience.shop.catalog;

import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/products")
class CatalogController {
    private final Catalog catalog;
    private final LiveStock stock;

    CatalogController(Catalog catalog, LiveStock stock) {
        this.catalog = catalog;
        this.stock = stock;
    }

    @GetMapping
    List<Product> all() {
        return catalog.all();
    }

    @GetMapping("/{id}")
    Product find(@PathVariable long id) {
        return catalog.find(id);
    }

    @GetMapping("/{id}/stock")
    LiveStock.Level stock(@PathVariable long id) {
        return stock.of(id);
    }
}
