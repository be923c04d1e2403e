package dev.resilience.shop.orders;

import java.security.Principal;
import java.util.List;
import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/orders")
class OrdersController {
    private final Orders orders;

    OrdersController(Orders orders) {
        this.orders = orders;
    }

    @GetMapping
    Orders.Page history(Principal shopper, @RequestParam(defaultValue = "" + Long.MAX_VALUE) long before) {
        return orders.history(shopper.getName(), before);
    }

    @GetMapping("/open")
    List<Order> open(Principal shopper) {
        return orders.open(shopper.getName());
    }

    @GetMapping("/{id}/shipment")
    Map<String, String> shipment(Principal shopper, @PathVariable long id) {
        return Map.of("shipment", orders.shipment(shopper.getName(), id));
    }

    @PostMapping("/{id}/refund")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void requestRefund(Principal shopper, @PathVariable long id) {
        orders.requestRefund(shopper.getName(), id);
    }
}
