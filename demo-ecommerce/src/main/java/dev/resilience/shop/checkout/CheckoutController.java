package dev.resilience.shop.checkout;

import dev.resilience.shop.cart.Cart;
import java.security.Principal;
import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
class CheckoutController {
    private final Checkout checkout;

    CheckoutController(Checkout checkout) {
        this.checkout = checkout;
    }

    @PostMapping("/api/orders")
    @ResponseStatus(HttpStatus.CREATED)
    Checkout.PlacedOrder place(Principal shopper, @RequestBody Cart shown) {
        return checkout.place(shopper.getName(), shown);
    }

    @ExceptionHandler
    ProblemDetail cartChanged(CartChangedException e) {
        return conflict(e, Map.of("code", "cart-changed", "cart", e.cart()));
    }

    @ExceptionHandler
    ProblemDetail soldOut(SoldOutException e) {
        return conflict(e, Map.of("code", "sold-out"));
    }

    private static ProblemDetail conflict(Exception e, Map<String, Object> properties) {
        ProblemDetail problem = ProblemDetail.forStatusAndDetail(HttpStatus.CONFLICT, e.getMessage());
        properties.forEach(problem::setProperty);
        return problem;
    }
}
