package dev.resilience.shop.payment;

import static dev.resilience.core.Priority.P0;

import dev.resilience.annotation.Degradable;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.RefusedException;
import dev.resilience.shop.ShopSettings;
import dev.resilience.shop.orders.OrderStatus;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Service;
import org.springframework.web.client.RestClientException;

/**
 * A timeout does not say whether the money moved. So a payment is committed as pending before the charge, and is sent
 * with the same idempotency key until the gateway approves or declines it.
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

    /** Finishes the payments that a timeout, an open breaker or a crash left pending, in read-only mode too: the money may have moved. */
    @Scheduled(fixedDelay = 1000)
    public void reconcile() {
        for (Payment payment : records.pendingFor(reconcileAfter)) {
            if (settle(payment) == OrderStatus.PENDING) {
                return;
            }
        }
    }

    private OrderStatus settle(Payment payment) {
        OrderStatus status;
        try {
            status = gateway.charge(payment) ? OrderStatus.PAID : OrderStatus.DECLINED;
        } catch (RefusedException | DeadlineExceededException | RestClientException e) {
            log.debug("The payment of order {} stays pending", payment.orderId(), e);
            status = OrderStatus.PENDING;
        }
        try {
            records.update(payment, status);
            return status;
        } catch (RuntimeException e) {
            // The money may have moved, so an error would mislead the shopper. The order is still there to reconcile.
            log.warn(
                    "The outcome of the payment of order {} may not be recorded yet: {}",
                    payment.orderId(),
                    e.toString());
            return OrderStatus.PENDING;
        }
    }
}
