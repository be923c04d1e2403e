package com.example.orders.controller;

import com.example.orders.common.Result;
import com.example.orders.common.UserContext;
import com.example.orders.entity.Order;
import com.example.orders.service.OrderService;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
public class OrderController {
    public record PlaceOrder(String sku, int quantity) {}

    private final OrderService orders;

    public OrderController(OrderService orders) {
        this.orders = orders;
    }

    @PostMapping("/orders")
    public Result<Order> place(@RequestBody PlaceOrder request) {
        return Result.ok(orders.place(UserContext.get(), request.sku(), request.quantity()));
    }

    @GetMapping("/orders")
    public Result<List<Order>> list() {
        return Result.ok(orders.list(UserContext.get()));
    }

    @GetMapping("/reports/idle-days")
    public Result<Long> idleDays(@RequestParam long days) {
        return Result.ok(orders.daysWithoutOrders(days));
    }
}
