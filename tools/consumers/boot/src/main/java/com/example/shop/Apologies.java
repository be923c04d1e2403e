package com.example.shop;

import dev.resilience.core.DeadlineExceededException;
import org.springframework.stereotype.Component;

@Component
public class Apologies {
    String later(DeadlineExceededException late) {
        return "later";
    }
}
