package com.example.shop.everything;

import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Timeout;
import org.springframework.data.jpa.repository.JpaRepository;

public interface Notes extends JpaRepository<Note, Long> {
    @RateLimited(name = "counting", rate = "1/h")
    @Timeout(name = "counting", value = "30s")
    long countByIdLessThan(long id);
}
