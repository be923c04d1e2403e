package dev.resilience.shop.cart;

import dev.resilience.annotation.RateLimited;
import java.security.Principal;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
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

    /**
     * The limit per product refuses the crowd for a hot product at the first step, before it can queue on that product's
     * stock row and hold every connection. The limit per user keeps one shopper from using that limit up, and its wait lets
     * quick clicks succeed. Both are outside the feature "cart", so their refusals do not count as errors of the core path.
     */
    @PutMapping("/{productId}")
    @RateLimited(name = "carts-per-product", rate = "10/s", per = "#productId")
    @RateLimited(name = "carts-per-user", rate = "2/s", burst = 5, maxWait = "500ms", per = "user")
    public Cart put(Principal shopper, @PathVariable long productId, @RequestBody Change change) {
        return carts.put(shopper.getName(), productId, change.quantity());
    }

    /** Has no limit, so that a shopper can always put a hot product back. */
    @DeleteMapping("/{productId}")
    Cart reduce(Principal shopper, @PathVariable long productId, @RequestParam(defaultValue = "0") int keep) {
        return carts.reduce(shopper.getName(), productId, keep);
    }
}
