package dev.resilience.shop.payment;

import java.security.Principal;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/orders/{orderId}/payment")
class PaymentController {
    record Reply(Payment.Status status) {}

    private final Payments payments;

    PaymentController(Payments payments) {
        this.payments = payments;
    }

    /** Answers 200 when the order is paid, and 202 when the shop will finish the payment by itself. */
    @PostMapping
    ResponseEntity<Reply> pay(Principal shopper, @PathVariable long orderId) {
        Payment.Status status = payments.pay(shopper.getName(), orderId);
        return ResponseEntity.status(status == Payment.Status.PAID ? HttpStatus.OK : HttpStatus.ACCEPTED)
                .body(new Reply(status));
    }

    @GetMapping
    Reply status(Principal shopper, @PathVariable long orderId) {
        return new Reply(payments.status(shopper.getName(), orderId));
    }
}
