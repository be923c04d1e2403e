package dev.resilience.shop.payment;

import dev.resilience.shop.orders.OrderStatus;
import java.security.Principal;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
@RequestMapping("/api/orders/{orderId}/payment")
class PaymentController {
    record Reply(OrderStatus status) {}

    private final Payments payments;

    PaymentController(Payments payments) {
        this.payments = payments;
    }

    /** Answers 200 when the order is paid, and 202 when the shop will finish the payment by itself. */
    @PostMapping
    ResponseEntity<Reply> pay(Principal shopper, @PathVariable long orderId) {
        OrderStatus status = payments.pay(shopper.getName(), orderId);
        return switch (status) {
            case PAID -> ResponseEntity.ok(new Reply(status));
            case PENDING -> ResponseEntity.accepted().body(new Reply(status));
            case DECLINED, UNPAID ->
                throw new ResponseStatusException(
                        HttpStatus.PAYMENT_REQUIRED, "The payment was declined. You were not charged.");
            case EXPIRED ->
                throw new ResponseStatusException(
                        HttpStatus.GONE, "This order was not paid in time. Please order again.");
        };
    }

    @GetMapping
    Reply status(Principal shopper, @PathVariable long orderId) {
        return new Reply(payments.status(shopper.getName(), orderId));
    }
}
