! FORTRAN 77: Gaussian elimination in fixed form
      PROGRAM ELIM
      PARAMETER (N = 3)
      DOUBLE PRECISION A(N,N), B(N)
      DATA A / 2D0, -3D0, -2D0, 1D0, -1D0, 1D0, -1D0, 2D0, 2D0 /
      DATA B / 8D0, -11D0, -3D0 /
      CALL SOLVE(A, N, N, B, *90)
      WRITE (6, 100) (I, B(I), I = 1, N)
      STOP
   90 WRITE (6, 110)
  100 FORMAT (' X(', I1, ') =', F8.3)
  110 FORMAT (' THE MATRIX IS SINGULAR')
      END
C
C     SOLVES A*X = B WITH PARTIAL PIVOTING, LEAVING X IN B.
      SUBROUTINE SOLVE(A, LDA, N, B, *)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(LDA,*), B(*)
      DO 40 K = 1, N
         M = K
         DO 10 I = K + 1, N
            IF (ABS(A(I,K)) .GT. ABS(A(M,K))) M = I
   10    CONTINUE
         IF (A(M,K) .EQ. 0D0) RETURN 1
         DO 20 J = K, N
            CALL SWAP(A, M + (J-1)*LDA, K + (J-1)*LDA)
   20    CONTINUE
         CALL SWAP(B, M, K)
         DO 40 I = K + 1, N
            F = A(I,K) / A(K,K)
            B(I) = B(I) - F*B(K)
            DO 40 J = K, N
               A(I,J) = A(I,J) - F*A(K,J)
   40 CONTINUE
      DO 60 K = N, 1, -1
         DO 50 J = K + 1, N
   50       B(K) = B(K) - A(K,J)*B(J)
   60    B(K) = B(K) / A(K,K)
      END
C
      SUBROUTINE SWAP(V, I, J)
      DOUBLE PRECISION V(*), T
      T = V(I)
      V(I) = V(J)
      V(J) = T
      END
