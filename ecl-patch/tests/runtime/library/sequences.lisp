;;;; Sequences that are long, and that the user's functions change. library-calls.lisp has the ordinary calls.

(in-package #:traps)

;; On stock each of these takes minutes, which the harness does not allow.
(defcase long-sequences-take-no-quadratic-time
  (once (let ((v (make-array 400000))) (dotimes (i 400000) (setf (aref v i) (if (zerop (mod i 50000)) 1 0))) (position 1 (sort v #'<))) 399992)
  (once (length (remove-duplicates (loop for i below 400000 collect (floor i 2)))) 200000)
  (once (length (delete-duplicates (loop for i below 200000 collect (list i (princ-to-string (floor i 2)))) :key #'second :test #'equal)) 100000)
  (once (let ((list (make-list 400000))) (mismatch list (append list '(1)))) 400000))

(defcase a-vector-that-shrinks-under-a-function-is-not-read-beyond-its-end
  (defun %shrinking (call &aux (vector (make-array 5000 :adjustable t :initial-element 1)))
    (handler-case (progn (funcall call (lambda (&rest arguments) arguments (adjust-array vector 2) nil) vector) :returned)
      (error () :error)))
  (once (mapcar #'%shrinking (list #'find-if #'count-if #'remove-if (lambda (f v) (sort v f)) (lambda (f v) (reduce f v))))
        (:error :error :error :error :error))
  (once (let ((string (make-array 40 :element-type 'character :fill-pointer t :initial-element #\a)))
          (count #\Nul (map 'string (lambda (c) (setf (fill-pointer string) 2) c) string)))
        38))

(defcase a-string-that-shrinks-under-its-stream-is-not-read-beyond-its-end
  (once (let* ((string (make-array 5000 :element-type 'character :adjustable t :initial-element #\a)) (stream (make-string-input-stream string)))
          (adjust-array string 1)
          (list (read-char stream) (signals error (peek-char nil stream)) (signals error (read-char stream)) (signals error (read-line stream))))
        (#\a t t t)))

(defcase compiled-find-looks-through-lists-and-vectors
  (defparameter %finders (at-each-policy (x sequence) (list (find x sequence) (find x sequence :test #'equalp))))
  (once (loop for sequence in (list "Ab" (list #\A #\b) (vector #\A #\b) "" nil) collect (agreed %finders #\a sequence))
        ((nil #\A) (nil #\A) (nil #\A) (nil nil) (nil nil))))
