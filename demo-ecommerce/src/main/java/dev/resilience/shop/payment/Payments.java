package dev.resilience.shop.payment;

import static dev.resilience.core.Priority.P0;

import dev.resilience.annotation.Degradable;
import dev.resilience.core.RefusedException;
import dev.resilience.shop.ShopSettings;
import dev.resilience.shop.orders.OrderStatus;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Service;

/**
 * A timeout does not say whether the money moved. So a payment is committed as pending before the charge, and is sent
 * with the same idempotency key until it is approved, or is known to have charged nothing.
 */
@Service
class Payments {
    private static final Logger log = LoggerFactory.getLogger(Payments.class);

    private final PaymentRecords records;
    private final PaymentGateway gateway;
    private final Duration reconcileAfter;

    Payments(PaymentRecords records, PaymentGateway gateway, ShopSettings settings) {
        this.records = records;
        this.gateway = gateway;
        this.reconcileAfter = settings.reconcileAfter();
    }

    @Degradable(name = "payment", priority = P0, writes = true)
    public OrderStatus pay(String shopper, long orderId) {
        Payment payment = records.open(shopper, orderId);
        return payment.status() == OrderStatus.PENDING ? settle(payment) : payment.status();
    }

    @Degradable(name = "payment", priority = P0)
    public OrderStatus status(String shopper, long orderId) {
        return records.find(shopper, orderId).status();
    }

    /**
     * Repeats the payments that a timeout, an open breaker or a crash left pending. It runs in read-only mode too, because
     * their money may have moved. It stops at the first that stays pending, so a broken gateway gets one request a second.
     */
    @Scheduled(fixedDelay = 1000)
    public void reconcile() {
        for (Payment payment : records.pendingFor(reconcileAfter)) {
            if (records.countRequest(payment) && settle(payment) == OrderStatus.PENDING) {
                return;
            }
        }
    }

    private OrderStatus settle(Payment payment) {
        ChargeOutcome outcome = charge(payment);
        try {
            return records.record(payment, outcome);
        } catch (RuntimeException e) {
            // The money may have moved, so an error would mislead the shopper. The order is still there to reconcile.
            log.warn(
                    "The charge of order {} is {}, but may not be recorded: {}",
                    payment.orderId(),
                    outcome,
                    e.toString());
            return OrderStatus.PENDING;
        }
    }

    private ChargeOutcome charge(Payment payment) {
        try {
            return gateway.charge(payment) ? ChargeOutcome.APPROVED : ChargeOutcome.DECLINED;
        } catch (RuntimeException e) {
            ChargeOutcome outcome = ChargeOutcome.of(e);
            // An open breaker refuses every click, and the starter has already logged that it opened.
            log.atLevel(e instanceof RefusedException ? Level.DEBUG : Level.WARN)
                    .log(
                            "The charge of order {} with key {} is {}: {}",
                            payment.orderId(),
                            payment.idempotencyKey(),
                            outcome,
                            e.toString());
            return outcome;
        }
    }
}
