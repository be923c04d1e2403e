package dev.resilience.shop.cart;

import java.security.Principal;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/cart")
class CartController {
    record Change(int quantity) {}

    private final Carts carts;

    CartController(Carts carts) {
        this.carts = carts;
    }

    @GetMapping
    Cart cart(Principal shopper) {
        return carts.of(shopper.getName());
    }

    @PutMapping("/{productId}")
    Cart put(Principal shopper, @PathVariable long productId, @RequestBody Change change) {
        return carts.put(shopper.getName(), productId, change.quantity());
    }
}
